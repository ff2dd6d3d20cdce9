/** Runs Moonshine: encodes a segment of sound once, then extends guesses at its words. */
import { readFileSync } from "node:fs";
import { floats, indices, integers, type Tensors } from "../../inference/onnx.js";
import { openBuilt, releaseMemory } from "../onnx/memory.js";
import { readWeights } from "../onnx/weights.js";
import {
  choicesPerGuess,
  convolutions,
  decoderGraph,
  encoderGraph,
  heads,
  shapeOf,
} from "./moonshine-graphs.js";
import type { Decoder } from "./search.js";

export interface Moonshine {
  /** Each token's text. Empty for special tokens and raw bytes, which English has no need of. */
  pieces: string[];
  encode(sound: Float32Array): Promise<Decoder>;
}

/** Each step leaves a copy of the cache behind, which V8 is slow to collect. A command's cache stays smaller than this. */
const largeCacheCount = 100;

/** `paths` are the encoder, the decoder and the tokenizer. */
export async function loadMoonshine(paths: string[], threads: number): Promise<Moonshine> {
  const [encoderPath = "", decoderPath = "", tokenizerPath = ""] = paths;
  const pieces = readPieces(tokenizerPath);
  const shape = shapeOf(readWeights(decoderPath));
  const encoder = await openBuilt(
    () => encoderGraph(readWeights(encoderPath), readWeights(decoderPath), shape),
    threads,
  );
  const decoder = await openBuilt(() => decoderGraph(readWeights(decoderPath), shape), threads);
  const headWidth = shape.width / heads;
  const emptyCache: Tensors = Object.fromEntries(
    Array.from({ length: shape.layers }, (_, layer) => [
      [`past_keys${layer}`, floats(new Float32Array(), [heads, headWidth, 0])],
      [`past_values${layer}`, floats(new Float32Array(), [heads, 0, headWidth])],
    ]).flat(),
  );

  return {
    pieces,
    async encode(sound) {
      const feeds = { ...emptyCache, ...(await encoder.run(encoderFeeds(sound))) };
      let [cachedCount, largeSteps] = [0, 0];
      return async (steps, asked) => {
        if (cachedCount > largeCacheCount && ++largeSteps % 4 === 0) releaseMemory();
        const count = cachedCount + steps.length;
        const mask = new Float32Array(steps.length * count).fill(-1e9);
        steps.forEach(({ seen }, row) => {
          for (const slot of [...seen, cachedCount + row]) mask[row * count + slot] = 0;
        });
        const out = await decoder.run({
          ...feeds,
          tokens: integers(steps.map(({ token }) => token)),
          positions: integers(
            steps.map(({ seen }) => seen.length),
            [1, steps.length],
          ),
          // An empty tensor cannot be passed.
          asked: integers([0, ...asked]),
          mask: floats(mask, [steps.length, count]),
        });
        for (const name of Object.keys(emptyCache)) Object.assign(feeds, { [name]: out[`next_${name}`] });
        const firstSlot = cachedCount;
        cachedCount = count;
        const tokens = out.choices?.data as BigInt64Array;
        const logProbabilities = out.logProbabilities?.data as Float32Array;
        const ofAsked = out.askedLogProbabilities?.data as Float32Array;
        return steps.map((_, row) => {
          const next = new Map<number, number>();
          for (let at = row * choicesPerGuess; at < (row + 1) * choicesPerGuess; at++) {
            next.set(Number(tokens[at]), logProbabilities[at] as number);
          }
          for (const [at, token] of asked.entries())
            next.set(token, ofAsked[row * (asked.length + 1) + at + 1] as number);
          return { slot: firstSlot + row, next };
        });
      };
    },
  };
}

function encoderFeeds(sound: Float32Array): Tensors {
  let rows = sound.length;
  const windows = convolutions.map(([taps, stride], index) => {
    rows = Math.floor((rows - taps) / stride) + 1;
    const at = new Int32Array(rows * taps);
    for (let row = 0; row < rows; row++)
      for (let tap = 0; tap < taps; tap++) at[row * taps + tap] = row * stride + tap;
    return [`windows${index}`, indices(at, [rows, taps])];
  });
  const positions = integers([...Array(rows).keys()], [1, rows]);
  return { sound: floats(sound), positions, ...Object.fromEntries(windows) };
}

function readPieces(path: string): string[] {
  const vocabulary: Record<string, number> = JSON.parse(readFileSync(path, "utf8")).model.vocab;
  const pieces: string[] = [];
  for (const [piece, token] of Object.entries(vocabulary)) {
    pieces[token] = /^<.+>$/.test(piece) ? "" : piece.replaceAll("▁", " ");
  }
  return pieces;
}
