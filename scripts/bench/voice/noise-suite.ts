/** Writes the noise cases as suites for `bridle eval --audio`. Clips that are already in the folder are kept. */
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { joinSamples, meanSquare, recordingRateHz, samplesIn } from "../../../src/voice/audio/sound.js";
import { writeWav } from "../../../src/voice/audio/wav.js";
import { withNoise } from "./noise.js";
import { type NoiseSite, noiseSites } from "./noise-cases.js";
import type { Voice } from "./voices.js";

export const conditions = ["quiet", "noise"] as const;
const noiseBelowDb = 10;
const margin = new Float32Array(samplesIn(400));

const idOf = (name: string) => name.toLowerCase().replaceAll(" ", "_");

/** Every line is said by every voice. Gives the path of the suite for each condition. */
export async function writeSuites(folder: string, half: NoiseSite["half"], voices: Record<string, Voice>) {
  mkdirSync(join(folder, "homes"), { recursive: true });
  const cases = { quiet: [] as object[], noise: [] as object[] };
  for (const [home, site] of Object.entries(noiseSites).filter(([, site]) => site.half === half)) {
    writeFileSync(join(folder, "homes", `${home}.json`), JSON.stringify(homeOf(site)));
    for (const [index, [text, name, state]] of site.lines.entries()) {
      const changes = name && state ? { [idOf(name)]: state } : {};
      const setup = name && state ? { [idOf(name)]: startingState(state) } : {};
      for (const [voiceName, voice] of Object.entries(voices)) {
        const id = `${home}-${index}-${voiceName}`;
        const fileOf = (condition: string) => `${id}-${condition}.wav`;
        if (!existsSync(join(folder, fileOf("noise")))) {
          const clips = clipsOf(await voice(text), cases.noise.length + 1);
          for (const condition of conditions) {
            const wav = writeWav({ samples: clips[condition], rateHz: recordingRateHz });
            writeFileSync(join(folder, fileOf(condition)), wav);
          }
        }
        for (const condition of conditions)
          cases[condition].push({ id, home, text, setup, audio: fileOf(condition), expect: { changes } });
      }
    }
  }
  return conditions.map((condition) => {
    const path = join(folder, `${half}-${condition}.jsonl`);
    writeFileSync(path, cases[condition].map((line) => `${JSON.stringify(line)}\n`).join(""));
    return path;
  });
}

/** The noise is measured against the speech without its margins. */
function clipsOf(speech: Float32Array, seed: number) {
  const quiet = joinSamples([margin, speech, margin]);
  const marginsDb = 10 * Math.log10(meanSquare(speech) / meanSquare(quiet));
  return { quiet, noise: withNoise(quiet, seed % 3 === 0 ? "pump" : "fan", noiseBelowDb - marginsDb, seed) };
}

/** Covers start part open, so that a move either way shows. */
function homeOf({ devices }: NoiseSite) {
  return {
    areas: [],
    devices: Object.entries(devices).flatMap(([kind, names]) =>
      names.map((name, index) => ({
        ...{ id: idOf(name), name, kind },
        ...(kind === "light" && { features: ["on", "brightness"] }),
        ...(kind === "cover" && { features: ["position"] }),
        state: kind === "cover" ? { position: 35 } : { on: index % 2 === 1 },
      })),
    ),
  };
}

function startingState(wanted: Record<string, boolean | number>) {
  return "on" in wanted ? { on: !wanted.on } : {};
}
