/** The real models, and a person made from the Piper voice with its randomness turned off. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hearingRateHz, resample } from "../../../src/voice/audio/sound.js";
import { fetchIfMissing, pathsIfPresent, pathsOf, voiceModels } from "../../../src/voice/models.js";
import { loadPiper } from "../../../src/voice/speaking/piper.js";

export async function prepareVoiceModels(): Promise<void> {
  const { detector, ...fromTheHub } = voiceModels;
  for (const alias of Object.values(fromTheHub)) await fetchIfMissing(alias);
  if (!pathsIfPresent(detector)) await import("../../unpack-silero.js");
}

export async function loadPerson(): Promise<(text: string) => Promise<Float32Array>> {
  const [model, config] = pathsOf(voiceModels.voice) as [string, string];
  const folder = mkdtempSync(join(tmpdir(), "bridle-voice-"));
  const steady = join(folder, "voice.json");
  const inference = { noise_scale: 0, noise_w: 0, length_scale: 1.1 };
  writeFileSync(steady, JSON.stringify({ ...JSON.parse(readFileSync(config, "utf8")), inference }));
  const speak = await loadPiper([model, steady], 1).finally(() => rmSync(folder, { recursive: true }));
  return async (text) => resample(await speak(text), hearingRateHz);
}
