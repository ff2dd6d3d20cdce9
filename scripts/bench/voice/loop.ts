/** The running loop in a simulated room: its delays, its CPU while it hears silence, and its memory. */
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createRuntime } from "../../../src/index.js";
import { defaultModelsFolder } from "../../../src/inference/manifest.js";
import { joinSamples, samplesIn } from "../../../src/voice/audio/sound.js";
import { openRoom } from "./room.js";

const idleMs = 20_000;
const answerMaxMs = 20_000;

/** `commands` start with the wake phrase, and each has a reply of its own, so that none comes from the cache. */
export async function measureLoop(config: object, commands: Float32Array[], folder: string, threads: number) {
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
  const reaches = async (state: string, waitMaxMs = answerMaxMs) => {
    for (
      const startedMs = performance.now();
      !times.has(state) && performance.now() - startedMs < waitMaxMs;
    )
      await sleep(50);
  };
  try {
    await runtime.start();
    await reaches("ready", 6 * answerMaxMs);
    const [toDevice, toSound]: [number[], number[]] = [[], []];
    for (const command of commands) {
      await sleep(1_000);
      times.clear();
      await room.play(joinSamples([command, new Float32Array(samplesIn(100))]));
      await reaches("answered");
      const [waited, moved, spoke] = ["waited", "action", "speaking"].map((name) => times.get(name));
      if (!waited || !moved || !spoke) continue;
      toDevice.push(moved - waited);
      toSound.push(spoke - moved);
    }
    console.log(`${toDevice.length} of ${commands.length} spoken commands moved a device`);
    console.log(`From the end of the wait to the device's confirmation: ${spread(toDevice)}`);
    console.log(`From there to the reply's first sound reaching aplay: ${spread(toSound)}`);

    const children = readFileSync(`/proc/self/task/${process.pid}/children`, "utf8").trim().split(" ");
    const ours = children.filter((pid) =>
      /-child\.js|arecord/.test(readFileSync(`/proc/${pid}/cmdline`, "utf8")),
    );
    const cpuMs = () => ["self", ...ours].reduce((sum, pid) => sum + cpuMsOf(pid), 0);
    const beforeMs = cpuMs();
    await sleep(idleMs);
    console.log(
      `Listening to silence, all of Bridle and arecord: ${((100 * (cpuMs() - beforeMs)) / idleMs).toFixed(1)}% of a core`,
    );
    const megabytes = (field: string) =>
      Math.round(ours.reduce((sum, pid) => sum + kilobytesOf(pid, field), 0) / 1_024);
    console.log(
      `Hearing and speaking: ${megabytes("VmRSS")} MB resident; their separate peaks add up to ${megabytes("VmHWM")} MB`,
    );
  } finally {
    await runtime.stop();
    await room.close();
  }
}

function spread(times: number[]): string {
  const sorted = times.toSorted((a, b) => a - b);
  return `median ${sorted[sorted.length >> 1]?.toFixed(0)} ms, longest ${sorted.at(-1)?.toFixed(0)} ms`;
}

/** The kernel counts user and system time in hundredths of a second. */
function cpuMsOf(pid: string): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").replace(/.*\) /, "").split(" ");
  return 10 * (Number(fields[11]) + Number(fields[12]));
}

function kilobytesOf(pid: string, field: string): number {
  return Number(readFileSync(`/proc/${pid}/status`, "utf8").match(new RegExp(`${field}:\\s*(\\d+)`))?.[1]);
}
