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

export type RecogniserRequest =
  | { type: "load"; models: Record<Effort, string[]>; detectorPath?: string; threads: number }
  /** The samples continue the numbered microphone's stream, or without a number are a whole recording. */
  | { type: "detect"; samples: Float32Array; stream?: number }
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
const streamDetectors = new Map<number | undefined, Detector>();
let cachedBias = { key: "", bias: createBias([]) };

serve<RecogniserRequest>(async (request) => {
  if (request.type === "transcribe") return transcribeWithBias(request);
  if (request.type === "detect") return detect(request.samples, request.stream);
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
    await transcribeWithBias({
      speech: new Float32Array(samplesIn(500)),
      names: [],
      effort,
      wakePhrases: [],
    });
});

async function detect(samples: Float32Array, stream?: number): Promise<number[]> {
  const detector = streamDetectors.get(stream) ?? newDetector();
  if (stream !== undefined) streamDetectors.set(stream, detector);
  const chances: number[] = [];
  for (const frame of splitIntoFrames(samples)) chances.push(await detector(frame));
  return chances;
}

async function transcribeWithBias({
  speech,
  names,
  effort,
  wakePhrases,
}: Omit<RecogniserRequest & { type: "transcribe" }, "type">) {
  const key = names.join("\n");
  if (cachedBias.key !== key) cachedBias = { key, bias: createBias(names) };
  const guesses = await transcribe(models[effort], speech, cachedBias.bias, wakePhrases);
  // After long speech the memory is freed at once, since the reply's synthesis is about to need it.
  releaseMemorySoon(speech.length > longSamples ? 0 : undefined);
  return guesses;
}
