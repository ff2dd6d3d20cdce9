/** Runs a Piper voice. espeak-ng gives the phonemes; it is under the GPL, so it is run and never linked. */
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { BridleError, systemCodeOf } from "../../core/errors.js";
import { floats, integers } from "../../inference/onnx.js";
import type { Sound } from "../audio/sound.js";
import { Graph } from "../onnx/graph.js";
import { openBuilt } from "../onnx/memory.js";
import { readWeights } from "../onnx/weights.js";

interface VoiceConfig {
  audio: { sample_rate: number };
  espeak: { voice: string };
  inference: { noise_scale: number; length_scale: number; noise_w: number };
  phoneme_id_map: Record<string, number[]>;
}

const [start, end, gap] = ["^", "$", "_"];
/** The vocoder turns frames into samples. It is most of the work and of the memory, so it takes a few at a time. */
const piece = { frames: 48, contextFrames: 8 };
const samplesPerFrame = 256;
const vocoderStart = "/dec/conv_pre/Conv";

/** `paths` are the model and its config. What it returns speaks one clause, in pieces that join without a seam. */
export async function loadPiper(
  paths: string[],
  threads: number,
): Promise<(clause: string) => AsyncGenerator<Sound>> {
  const [modelPath = "", configPath = ""] = paths;
  const {
    audio,
    espeak,
    inference,
    phoneme_id_map: ids,
  }: VoiceConfig = JSON.parse(readFileSync(configPath, "utf8"));
  const planner = await openBuilt(() => halfOf(modelPath, "planner"), threads);
  const vocoder = await openBuilt(() => halfOf(modelPath, "vocoder"), threads);
  const scales = floats(Float32Array.of(inference.noise_scale, inference.length_scale, inference.noise_w));
  return async function* (clause) {
    // espeak-ng drops the punctuation, from which the voice takes its tune.
    const symbols = [
      start,
      ...(await phonemesOf(clause, espeak.voice)),
      clause.match(/[,;:?!]$/)?.[0] ?? ".",
    ];
    const input = [
      ...symbols.filter((symbol) => symbol in ids).flatMap((symbol) => [symbol, gap]),
      end,
    ].flatMap((symbol) => ids[symbol] ?? []);
    const { frames } = await planner.run({
      input: integers(input, [1, input.length]),
      input_lengths: integers([input.length]),
      scales,
    });
    if (!frames) return;
    for (let at = 0; at < (frames.dims[2] as number); at += piece.frames) {
      const from = Math.max(0, at - piece.contextFrames);
      const to = at + piece.frames + piece.contextFrames;
      const { sound } = await vocoder.run({ frames, from: integers([from]), to: integers([to]) });
      const first = (at - from) * samplesPerFrame;
      const samples = sound?.data as Float32Array;
      yield {
        samples: samples.slice(first, first + piece.frames * samplesPerFrame),
        rateHz: audio.sample_rate,
      };
    }
  };
}

/** The published model, cut in two where its vocoder starts. */
function halfOf(path: string, half: "planner" | "vocoder"): Uint8Array {
  const [model, graph] = [readWeights(path), new Graph()];
  const cut = model.nodes.find(({ name }) => name === vocoderStart)?.inputs[0];
  if (!cut) throw new Error(`${path} has no ${vocoderStart}`);
  if (half === "planner") {
    const inputs = [
      graph.input("input", "int64"),
      graph.input("input_lengths", "int64"),
      graph.input("scales"),
    ];
    graph.output("frames", graph.borrow(model, inputs, cut));
  } else {
    const range = [graph.input("from", "int64"), graph.input("to", "int64"), graph.constant([2])];
    graph.node("Slice", [graph.input("frames"), ...range], [cut]);
    graph.output("sound", graph.borrow(model, [cut], "output"));
  }
  return graph.toBytes();
}

async function phonemesOf(text: string, voice: string): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)("espeak-ng", ["-q", "--ipa", "-v", voice, "--", text]);
    return stdout
      .replace(/\(\w+\)/g, "")
      .trim()
      .replace(/\s*\n\s*/g, ", ")
      .normalize("NFD");
  } catch (error) {
    if (systemCodeOf(error) !== "ENOENT") throw error;
    throw new BridleError(
      "model_unavailable",
      'Speaking needs espeak-ng. Install it with "sudo apt install espeak-ng".',
    );
  }
}
