/** Hearing as the runtime sees it. The models run in a child process, which starts when it is first needed. */
import { packagePath } from "../../inference/package-root.js";
import { Supervisor } from "../../inference/supervisor.js";
import { joinSamples } from "../audio/sound.js";
import { pathsIfPresent, pathsOf, voiceModels } from "../models.js";
import type { EarsRequest } from "./ears-child.js";
import { type Frame, splitIntoFrames } from "./frames.js";
import { loudnessDetector, loudnessGate } from "./loudness.js";
import type { Guess } from "./search.js";
import type { Effort } from "./transcribe.js";

export interface Ears {
  /** False without Silero, when speech is found by its loudness alone. */
  readonly knowsSpeech: boolean;
  load(): Promise<unknown>;
  /** With `isClip` the samples stand alone; otherwise they are the microphone's next whole frames. */
  detect(samples: Float32Array, isClip: boolean): Promise<Frame[]>;
  transcribe(
    speech: Float32Array,
    names: string[],
    effort: Effort,
    wakePhrases?: readonly string[],
  ): Promise<Guess[]>;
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
  const stream = { byLoudness: loudnessDetector(), standsOut: loudnessGate() };
  return {
    knowsSpeech: detectorPath !== undefined,
    load: () => supervisor.load(),
    async detect(samples, isClip) {
      const frames = splitIntoFrames(samples);
      if (!detectorPath) {
        const chanceOf = isClip ? loudnessDetector(frames.slice(0, -1)) : stream.byLoudness;
        return frames.map((frame) => ({ samples: frame, speech: chanceOf(frame) }));
      }
      // In a quiet room, or one with a steady hum, the child sleeps.
      const asked = isClip ? frames : frames.filter(stream.standsOut);
      const chances =
        asked.length > 0 ? await call<number[]>({ type: "detect", samples: joinSamples(asked), isClip }) : [];
      const chanceOf = new Map(asked.map((frame, index) => [frame, chances[index]]));
      return frames.map((frame) => ({ samples: frame, speech: chanceOf.get(frame) ?? 0 }));
    },
    transcribe: (speech, names, effort, wakePhrases = []) =>
      call({ type: "transcribe", speech, names, effort, wakePhrases }),
    pid: () => supervisor.pid,
    close: () => supervisor.close(),
  };
}
