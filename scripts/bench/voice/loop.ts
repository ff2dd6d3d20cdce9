/** The running loop in a simulated room: its delays, its CPU while nobody speaks, and its memory. */
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { voiceFeature } from "../../../src/channels/voice/feature.js";
import { createRuntime } from "../../../src/index.js";
import { defaultModelsFolder } from "../../../src/inference/manifest.js";
import { clipMaxMs, joinSamples, recordingRateHz, samplesIn } from "../../../src/voice/audio/sound.js";
import { writeWav } from "../../../src/voice/audio/wav.js";
import { machineNoise } from "./noise.js";
import { openRoom } from "./room.js";

const idleMs = 15_000;
/** V8 collects a few times after the last work. */
const settlingMs = 10_000;
const answerMaxMs = 20_000;
const audible = 0.02;
const toneMs = 100;

/** `commands` start with the wake phrase, and each has a reply of its own, so that none comes from the cache. */
export async function measureLoop(
  config: object,
  commands: Float32Array[],
  longSpeech: Float32Array,
  folder: string,
  threads: number,
) {
  const room = await openRoom();
  Object.assign(process.env, { BRIDLE_MODELS: defaultModelsFolder() }, room.env);
  const voice = { microphone: "pulse", speaker: "pulse", threads };
  const runtime = await createRuntime({
    config: { ...config, model: "none", data: folder, http: { port: 0 }, voice },
    serve: true,
  });
  const times = new Map<string, number>();
  runtime.on("event", ({ type, data }) => {
    times.set(type === "voice" ? String(data.state) : type, performance.now());
    if (type === "turn") console.log(`  ${data.reply}`);
    if (type === "alert") console.log(`  ${data.text}`);
    if (data.state === "speaking") times.set("waited", performance.now() - Number(data.ms));
  });
  // The simulated device reports as the command reaches it.
  runtime.parts.registry.on("report", () => times.set("sent", performance.now()));
  const reaches = async (state: string, waitMaxMs = answerMaxMs) => {
    const untilMs = performance.now() + waitMaxMs;
    while (!times.has(state) && performance.now() < untilMs) await sleep(50);
  };
  let peakMegabytes = 0;
  const sampling = setInterval(() => {
    peakMegabytes = Math.max(peakMegabytes, residentMegabytes());
  }, 5);
  try {
    await runtime.start();
    await reaches("ready", 6 * answerMaxMs);
    const finish = await room.record((samples) => {
      samples.forEach((sample, index) => {
        if (Math.abs(sample) < audible || !times.has("heard") || times.has("voiced")) return;
        const atMs = performance.now() - (1_000 * (samples.length - index)) / recordingRateHz;
        if (!times.has("tone")) times.set("tone", atMs);
        else if (atMs > Number(times.get("tone")) + toneMs + 10) times.set("voiced", atMs);
      });
    });
    const rows: number[][] = [];
    for (const command of commands) {
      await sleep(1_000);
      times.clear();
      await room.play(joinSamples([command, new Float32Array(samplesIn(100))]));
      await reaches("answered");
      const [waited, sent, spoke, voiced] = ["waited", "sent", "speaking", "voiced"].map((name) =>
        times.get(name),
      );
      if (waited && sent && spoke && voiced) rows.push([sent - waited, spoke - sent, voiced - sent]);
    }
    finish();
    const spread = (column: number) => {
      const sorted = rows.map((row) => Math.round(row[column] as number)).sort((a, b) => a - b);
      return `median ${sorted[sorted.length >> 1]} ms, longest ${sorted.at(-1)} ms`;
    };
    console.log(`${rows.length} of ${commands.length} spoken commands moved a device`);
    console.log(`From the end of the wait to the command at the device: ${spread(0)}`);
    console.log(
      `From there to the reply's first sound at aplay: ${spread(1)}; in the room, after the tone: ${spread(2)}`,
    );
    console.log(
      `Hearing and speaking, through loading and those commands: at most ${peakMegabytes} MB resident`,
    );

    const wav = writeWav({ samples: longSpeech.subarray(0, samplesIn(clipMaxMs)), rateHz: recordingRateHz });
    const caller = { id: "bench", role: "viewer", channel: "voice" as const };
    await runtime.feature(voiceFeature)?.answerClip(wav, { caller }, true);
    clearInterval(sampling);
    await sleep(settlingMs);
    console.log(
      `With the longest recording: at most ${peakMegabytes} MB. At rest: ${residentMegabytes()} MB`,
    );

    await reportCpu("silence");
    const fan = room.play(machineNoise("fan", samplesIn(idleMs + 7_000)));
    await sleep(6_000);
    await reportCpu("a fan");
    await fan;
  } finally {
    clearInterval(sampling);
    await runtime.stop();
    await room.close();
  }
}

/** Empty once the process has gone. */
function procFile(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

function children(command: RegExp): string[] {
  const pids = procFile(`self/task/${process.pid}/children`).trim().split(" ");
  return pids.filter((pid) => command.test(procFile(`${pid}/cmdline`)));
}

/** Of both processes at one moment. The pages of Node and onnxruntime that they share count twice. */
function residentMegabytes(): number {
  const kilobytes = children(/-child\.js/).map((pid) =>
    Number(procFile(`${pid}/status`).match(/VmRSS:\s*(\d+)/)?.[1] ?? 0),
  );
  return Math.round(kilobytes.reduce((a, b) => a + b, 0) / 1_024);
}

async function reportCpu(sound: string): Promise<void> {
  const groups = [["self"], children(/-child\.js/), children(/^arecord/)];
  const cpuMs = () => groups.map((pids) => pids.reduce((sum, pid) => sum + cpuMsOf(pid), 0));
  const before = cpuMs();
  await sleep(idleMs);
  const [main = 0, models = 0, arecord = 0] = cpuMs().map(
    (ms, at) => (100 * (ms - (before[at] as number))) / idleMs,
  );
  console.log(
    `Listening to ${sound}: ${(main + models + arecord).toFixed(2)}% of a core ` +
      `(Bridle ${main.toFixed(2)}, its models ${models.toFixed(2)}, arecord ${arecord.toFixed(2)})`,
  );
}

/** The kernel counts each thread's time on a core in nanoseconds. */
function cpuMsOf(pid: string): number {
  const threads = readdirSync(`/proc/${pid}/task`);
  return threads.reduce(
    (sum, thread) => sum + Number.parseInt(procFile(`${pid}/task/${thread}/schedstat`) || "0", 10) / 1e6,
    0,
  );
}
