/** The process that finds speech and transcribes it. */
import { BridleError, messageOf } from "../../core/errors.js";
import { serve } from "../../inference/serve.js";
import { samplesIn } from "../audio/sound.js";
import { releaseMemorySoon } from "../onnx/memory.js";
import { createBias } from "./bias.js";
import { splitIntoFrames } from "./frames.js";
import { loadMoonshine, type Moonshine } from "./moonshine.js";
import { type Detector, loadSilero } from "./silero.js";
import { type Effort, transcribe } from "./transcribe.js";

export type EarsRequest =
  | { type: "load"; models: Record<Effort, string[]>; detectorPath?: string; threads: number }
  /** A clip is judged by itself; otherwise the samples continue the microphone's stream. */
  | { type: "detect"; samples: Float32Array; isClip: boolean }
  | {
      type: "transcribe";
      speech: Float32Array;
      names: string[];
      effort: Effort;
      wakePhrases: readonly string[];
    };

const longSamples = samplesIn(6_000);

let models: Record<Effort, Moonshine>;
let newDetector: () => Detector;
let streamDetector: Detector | undefined;
let leaning = { key: "", bias: createBias([]) };

serve<EarsRequest>(async (request) => {
  if (request.type === "transcribe") return guessAt(request);
  if (request.type === "detect") return detect(request.samples, request.isClip);
  try {
    const { threads, detectorPath } = request;
    const careful = await loadMoonshine(request.models.careful, threads);
    models = { careful, quick: await loadMoonshine(request.models.quick, threads) };
    if (detectorPath) newDetector = await loadSilero(detectorPath);
  } catch (error) {
    const fix = 'Check the files with "bridle models verify".';
    throw new BridleError(
      "model_unavailable",
      `The models for hearing did not load (${messageOf(error)}). ${fix}`,
    );
  }
  for (const effort of ["careful", "quick"] as const)
    await guessAt({ speech: new Float32Array(samplesIn(500)), names: [], effort, wakePhrases: [] });
});

async function detect(samples: Float32Array, isClip: boolean): Promise<number[]> {
  streamDetector ??= newDetector();
  const detector = isClip ? newDetector() : streamDetector;
  const chances: number[] = [];
  for (const frame of splitIntoFrames(samples)) chances.push(await detector(frame));
  return chances;
}

async function guessAt({
  speech,
  names,
  effort,
  wakePhrases,
}: Omit<EarsRequest & { type: "transcribe" }, "type">) {
  const key = names.join("\n");
  if (leaning.key !== key) leaning = { key, bias: createBias(names) };
  const guesses = await transcribe(models[effort], speech, leaning.bias, wakePhrases);
  // The voice is about to need what a long stretch has taken.
  releaseMemorySoon(speech.length > longSamples ? 0 : undefined);
  return guesses;
}
