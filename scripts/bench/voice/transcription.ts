/** Bridle's hearing beside faster-whisper, on the same clips and threads. */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { distance } from "fastest-levenshtein";
import { homeConfig } from "../../../src/eval/home-config.js";
import { readSuite } from "../../../src/eval/suite.js";
import { createRuntime } from "../../../src/index.js";
import { packagePath } from "../../../src/inference/package-root.js";
import { toWords } from "../../../src/language/words.js";
import { readWavFile } from "../../../src/voice/audio/wav.js";
import { recognise } from "../../../src/voice/recognition/recognise.js";
import { createRecogniser } from "../../../src/voice/recognition/recogniser.js";

export interface Clip {
  text: string;
  samples: Float32Array;
  config: object;
  area?: string;
}

interface Transcript {
  text: string;
  ms: number;
  /** Finding the speech, which at a microphone is done while it is being said. */
  detectingMs?: number;
}

/** The cases that have both a clip and its words. */
export function clipsOf(suite: string): Clip[] {
  return readSuite(suite).cases.flatMap(({ text, audio, folder, home, area }) =>
    text && audio
      ? {
          text,
          samples: readWavFile(resolve(folder, audio)),
          config: homeConfig(home, {}),
          area: area ?? undefined,
        }
      : [],
  );
}

export async function compareTranscription(
  clips: Clip[],
  options: { python: string; whisper: string; threads: number; folder: string },
) {
  const { python, whisper, threads, folder } = options;
  const ours = await byBridle(clips, threads);
  const paths = clips.map(({ samples }, index) => {
    const path = join(folder, `${index}.raw`);
    writeFileSync(path, samples);
    return path;
  });
  const script = packagePath("scripts/bench/voice/whisper.py");
  const theirs: Transcript[] = JSON.parse(
    String(execFileSync(python, [script, whisper, String(threads), ...paths])),
  );
  const [bridle, peer] = [summarise(clips, ours), summarise(clips, theirs)];
  console.table({ Bridle: bridle, "faster-whisper": peer });
  console.log(
    `${clips.length} clips, ${threads} thread: ${(peer.meanMs / bridle.meanMs).toFixed(1)} times faster on the mean, ` +
      `${(peer.meanMs / (bridle.meanMs + bridle.detectingMs)).toFixed(1)} counting the time to find the speech`,
  );
}

/** Times both models where both are needed, and the weighing of their guesses. */
async function byBridle(clips: Clip[], threads: number): Promise<Transcript[]> {
  const recogniser = createRecogniser({ threads });
  const transcripts: Transcript[] = [];
  for (const { samples, config, area } of [...clips.slice(0, 1), ...clips]) {
    const runtime = await createRuntime({ config: { ...config, model: "none" }, storage: "memory" });
    const context = { ...runtime.parts, scene: { area }, wakePhrases: [] };
    // A running Bridle has indexed its names long before.
    context.language.match("hello", {});
    const startedMs = performance.now();
    const frames = await recogniser.findSpeech(samples);
    const detectingMs = performance.now() - startedMs;
    const { text } = await recognise(frames, recogniser, context, true);
    transcripts.push({ text, ms: performance.now() - startedMs - detectingMs, detectingMs });
    await runtime.stop();
  }
  await recogniser.close();
  return transcripts.slice(1);
}

function summarise(clips: Clip[], transcripts: Transcript[]) {
  // One character for each distinct word turns the distance between texts into that between lists of words.
  const known: string[] = [];
  const encode = (text: string) =>
    toWords(text.replaceAll("%", " percent"))
      .map(({ key, plural }) => (plural ? `${key}s` : key))
      .map((word) => String.fromCharCode(known.includes(word) ? known.indexOf(word) : known.push(word) - 1))
      .join("");
  const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);
  const errors = sum(
    clips.map(({ text }, index) => distance(encode(text), encode(transcripts[index]?.text ?? ""))),
  );
  const times = transcripts.map(({ ms }) => ms).sort((a, b) => a - b);
  const rounded = (value = 0) => Number(value.toFixed(1));
  return {
    wordErrorsPercent: rounded((100 * errors) / sum(clips.map(({ text }) => encode(text).length))),
    meanMs: rounded(sum(times) / times.length),
    detectingMs: rounded(sum(transcripts.map(({ detectingMs = 0 }) => detectingMs)) / times.length),
    medianMs: rounded(times[times.length >> 1]),
  };
}
