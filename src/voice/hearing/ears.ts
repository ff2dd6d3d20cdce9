/** Hearing as the runtime sees it. The models run in a child process, which starts when it is first needed. */
import { packagePath } from "../../inference/package-root.js";
import { Supervisor } from "../../inference/supervisor.js";
import { pathsIfPresent, pathsOf, voiceModels } from "../models.js";
import type { EarsRequest, Effort } from "./ears-child.js";
import { type Frame, splitIntoFrames } from "./frames.js";
import type { Guess } from "./search.js";

export interface Ears {
  /** False without Silero, when speech is found by its loudness alone. */
  readonly knowsSpeech: boolean;
  load(): Promise<unknown>;
  /** With `isClip` the samples stand alone; otherwise they are the microphone's next whole frames. */
  detect(samples: Float32Array, isClip: boolean): Promise<Frame[]>;
  transcribe(speech: Float32Array, names: string[], effort: Effort): Promise<Guess[]>;
  pid(): number | undefined;
  close(): Promise<void>;
}

/** Throws `model_unavailable` if Moonshine's files are missing. */
export function createEars({ threads = 1, silero = true } = {}): Ears {
  const detectorPath = silero ? pathsIfPresent(voiceModels.detector)?.[0] : undefined;
  const models = { quick: pathsOf(voiceModels.quick), careful: pathsOf(voiceModels.careful) };
  const supervisor = new Supervisor({
    scriptPath: packagePath("dist/voice/hearing/ears-child.js"),
    label: "The process that hears",
    loadRequest: { type: "load", models, detectorPath, threads } satisfies EarsRequest,
    silenceMaxMs: 120_000,
  });
  const call = <Result>(request: EarsRequest) => supervisor.call<Result>(request);
  return {
    knowsSpeech: detectorPath !== undefined,
    load: () => supervisor.load(),
    async detect(samples, isClip) {
      const chances = await call<number[]>({ type: "detect", samples, isClip });
      return splitIntoFrames(samples).map((frame, index) => ({
        samples: frame,
        speech: chances[index] ?? 0,
      }));
    },
    transcribe: (speech, names, effort) => call({ type: "transcribe", speech, names, effort }),
    pid: () => supervisor.pid,
    close: () => supervisor.close(),
  };
}
