/** Runs a Piper voice. espeak-ng gives the phonemes; it is under the GPL, so it is run and never linked. */
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { BridleError, systemCodeOf } from "../../core/errors.js";
import { floats, integers, openSession } from "../../inference/onnx.js";
import type { Sound } from "../audio/sound.js";

interface VoiceConfig {
  audio: { sample_rate: number };
  espeak: { voice: string };
  inference: { noise_scale: number; length_scale: number; noise_w: number };
  phoneme_id_map: Record<string, number[]>;
}

const [start, end, gap] = ["^", "$", "_"];

/** `paths` are the model and its config. What it returns speaks one clause. */
export async function loadPiper(
  paths: string[],
  threads: number,
): Promise<(clause: string) => Promise<Sound>> {
  const [modelPath = "", configPath = ""] = paths;
  const {
    audio,
    espeak,
    inference,
    phoneme_id_map: ids,
  }: VoiceConfig = JSON.parse(readFileSync(configPath, "utf8"));
  const session = await openSession(modelPath, threads);
  const scales = floats(Float32Array.of(inference.noise_scale, inference.length_scale, inference.noise_w));
  return async (clause) => {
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
    const { output } = await session.run({
      input: integers(input, [1, input.length]),
      input_lengths: integers([input.length]),
      scales,
    });
    return { samples: output?.data as Float32Array, rateHz: audio.sample_rate };
  };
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
