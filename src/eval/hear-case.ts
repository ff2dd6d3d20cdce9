import { resolve } from "node:path";
import { defaultWakePhrase } from "../channels/voice/feature.js";
import type { Runtime } from "../harness/runtime.js";
import { readWavFile } from "../voice/audio/wav.js";
import type { Ears } from "../voice/hearing/ears.js";
import { hearClip } from "../voice/hearing/hear.js";
import type { Case } from "./suite.js";

/** Undefined for a case with no clip. Throws, naming the file, for a clip that cannot be used. */
export async function hearCase({ audio, folder, area }: Case, ears: Ears, { parts }: Runtime) {
  if (audio === undefined) return undefined;
  const samples = readWavFile(resolve(folder, audio));
  const startedMs = performance.now();
  const scene = { area: area ? parts.registry.findArea(area)?.id : undefined };
  const heard = await hearClip(samples, ears, { ...parts, scene, wakePhrases: [defaultWakePhrase] });
  return { ...heard, ms: performance.now() - startedMs };
}
