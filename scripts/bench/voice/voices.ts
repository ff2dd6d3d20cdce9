/** The real models, and synthetic people to talk to them. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { joinSamples, recordingRateHz, resample } from "../../../src/voice/audio/sound.js";
import { readWav } from "../../../src/voice/audio/wav.js";
import { fetchIfMissing, pathsIfPresent, pathsOf, voiceModels } from "../../../src/voice/models.js";
import { loadPiper } from "../../../src/voice/synthesis/piper.js";

export type Voice = (text: string) => Promise<Float32Array>;

export async function prepareVoiceModels(): Promise<void> {
  const { detector, ...fromTheHub } = voiceModels;
  for (const alias of Object.values(fromTheHub)) await fetchIfMissing(alias);
  if (!pathsIfPresent(detector)) await import("../../unpack-silero.js");
}

/** Bridle's own voice, with its randomness turned off. */
export async function loadPerson(): Promise<Voice> {
  const [model, config] = pathsOf(voiceModels.voice) as [string, string];
  const folder = mkdtempSync(join(tmpdir(), "bridle-voice-"));
  const steady = join(folder, "voice.json");
  const inference = { noise_scale: 0, noise_w: 0, length_scale: 1.1 };
  writeFileSync(steady, JSON.stringify({ ...JSON.parse(readFileSync(config, "utf8")), inference }));
  return loadVoice([model, steady]).finally(() => rmSync(folder, { recursive: true }));
}

/** `paths` are a Piper model and its config. */
async function loadVoice(paths: string[]): Promise<Voice> {
  const speak = await loadPiper(paths, 1);
  return async (text) => {
    const pieces = [];
    for await (const piece of speak(text)) pieces.push(piece);
    const samples = joinSamples(pieces.map((piece) => piece.samples));
    return resample({ samples, rateHz: pieces[0]?.rateHz ?? recordingRateHz }, recordingRateHz);
  };
}

/** `name` is a Piper model with its config beside it, or else one of flite's voices. */
export async function loadNamedVoice(name: string): Promise<Voice> {
  return name.endsWith(".onnx") ? loadVoice([name, `${name}.json`]) : fliteVoice(name);
}

export function fliteVoice(name: string): Voice {
  return async (text) => {
    const path = join(tmpdir(), `bridle-flite-${process.pid}.wav`);
    execFileSync("flite", ["-voice", name, "-t", text, "-o", path]);
    const wav = readFileSync(path);
    rmSync(path);
    return readWav(wav);
  };
}

export function espeakVoice(name: string): Voice {
  return async (text) =>
    readWav(execFileSync("espeak-ng", ["--stdout", "-s", "155", "-v", name, "--", text]));
}
