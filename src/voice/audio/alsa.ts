/** The microphone and the speaker, through arecord and aplay. */
import { spawn } from "node:child_process";
import { systemCodeOf } from "../../core/errors.js";
import type { AudioStream, Player } from "./device.js";
import { fromPcm16, playingRateHz, recordingRateHz, toPcm16 } from "./sound.js";

/** An unplugged microphone does not always end arecord. */
const stallMaxMs = 5_000;

export function record(device: string, onSamples: (samples: Float32Array) => void): AudioStream {
  const { child, ended, kill } = run(
    "arecord",
    device,
    recordingRateHz,
    "--period-size=512",
    "--buffer-size=16384",
  );
  let stalled = false;
  const stall = setTimeout(() => {
    stalled = true;
    kill();
  }, stallMaxMs);
  let odd: Buffer = Buffer.alloc(0);
  child.stdout.on("data", (chunk: Buffer) => {
    stall.refresh();
    const bytes = odd.length > 0 ? Buffer.concat([odd, chunk]) : chunk;
    odd = bytes.subarray(bytes.length & ~1);
    onSamples(fromPcm16(bytes));
  });
  return {
    kill,
    ended: ended.then((problem) => {
      clearTimeout(stall);
      return stalled ? `it gave no sound for ${stallMaxMs / 1_000} seconds` : problem;
    }),
  };
}

export function play(device: string): Player {
  const options = ["--period-size=512", "--buffer-size=4096", "--start-delay=1"];
  const { child, ended, kill } = run("aplay", device, playingRateHz, ...options);
  // A write fails only when aplay has ended, and `ended` says why.
  child.stdin.on("error", () => {});
  return {
    ended,
    kill,
    write: (samples) => void child.stdin.write(toPcm16(samples)),
    finish: () => child.stdin.end(),
  };
}

function run(program: string, device: string, rateHz: number, ...options: string[]) {
  const format = ["--file-type=raw", "--format=S16_LE", "--channels=1", `--rate=${rateHz}`];
  const child = spawn(program, ["--quiet", `--device=${device}`, ...format, ...options]);
  let complaint = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    complaint = (complaint + text).slice(-2_000);
  });
  const ended = new Promise<string | undefined>((resolve) => {
    child.on("error", (error) =>
      resolve(systemCodeOf(error) === "ENOENT" ? `${program} is missing; install alsa-utils` : error.message),
    );
    child.on("close", (code, signal) => {
      const cause = complaint.match(/^(?:aplay|arecord): (?:\w+:\d+: )?(.*?):?$/m)?.[1];
      resolve(code === 0 ? undefined : cause || `${program} ended with ${signal ?? code}`);
    });
  });
  return { child, ended, kill: () => void child.kill("SIGKILL") };
}
