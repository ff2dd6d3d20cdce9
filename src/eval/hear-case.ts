import { resolve } from "node:path";
import { defaultWakePhrase } from "../channels/voice/config.js";
import type { Runtime } from "../harness/runtime.js";
import { readWavFile } from "../voice/audio/wav.js";
import { recogniseClip } from "../voice/recognition/recognise.js";
import type { Recogniser } from "../voice/recognition/recogniser.js";
import type { Case } from "./suite.js";

/** Undefined for a case with no clip. Throws, naming the file, for a clip that cannot be used. */
export async function hearCase({ audio, folder, area }: Case, recogniser: Recogniser, { parts }: Runtime) {
  if (audio === undefined) return undefined;
  const samples = readWavFile(resolve(folder, audio));
  const startedMs = performance.now();
  const scene = { area: area ? parts.registry.findArea(area)?.id : undefined };
  const heard = await recogniseClip(samples, recogniser, {
    ...parts,
    scene,
    wakePhrases: [defaultWakePhrase],
  });
  return { ...heard, ms: performance.now() - startedMs };
}
