/** Finds speech and transcribes it. The models run in a child process, which starts when it is first needed. */
import { packagePath } from "../../inference/package-root.js";
import { Supervisor } from "../../inference/supervisor.js";
import { joinSamples } from "../audio/sound.js";
import { pathsIfPresent, pathsOf, voiceModels } from "../models.js";
import { type Frame, splitIntoFrames } from "./frames.js";
import { loudnessDetector, loudnessGate } from "./loudness.js";
import type { RecogniserRequest } from "./recogniser-child.js";
import type { Guess } from "./search.js";
import type { Effort } from "./transcribe.js";

/** Splits sound into frames, and gives each the chance that it is speech. */
export type SpeechFinder = (samples: Float32Array) => Promise<Frame[]>;

export interface Recogniser {
  /** False without Silero, when speech is found by its loudness alone. */
  readonly hasSpeechModel: boolean;
  load(): Promise<unknown>;
  /** For a whole recording. */
  findSpeech: SpeechFinder;
  /** For one microphone, which must give its frames whole and in order. */
  openStream(): SpeechFinder;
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
export function createRecogniser({ threads = 1, silero = true } = {}): Recogniser {
  const detectorPath = silero ? pathsIfPresent(voiceModels.detector)?.[0] : undefined;
  const models = { quick: pathsOf(voiceModels.quick), careful: pathsOf(voiceModels.careful) };
  const supervisor = new Supervisor({
    scriptPath: packagePath("dist/voice/recognition/recogniser-child.js"),
    label: "The process that hears",
    loadRequest: { type: "load", models, detectorPath, threads } satisfies RecogniserRequest,
    silenceMaxMs: 120_000,
  });
  const call = <Result>(request: RecogniserRequest) => supervisor.call<Result>(request);
  const byLoudness = (frames: Float32Array[], chanceOf: (frame: Float32Array) => number) =>
    frames.map((frame) => ({ samples: frame, speech: chanceOf(frame) }));
  /** Frames that are not `asked` about count as no speech. */
  async function byModel(frames: Float32Array[], asked: Float32Array[], stream?: number): Promise<Frame[]> {
    const chances =
      asked.length > 0 ? await call<number[]>({ type: "detect", samples: joinSamples(asked), stream }) : [];
    const chanceOf = new Map(asked.map((frame, index) => [frame, chances[index]]));
    return frames.map((frame) => ({ samples: frame, speech: chanceOf.get(frame) ?? 0 }));
  }
  let streamCount = 0;
  return {
    hasSpeechModel: detectorPath !== undefined,
    load: () => supervisor.load(),
    async findSpeech(samples) {
      const frames = splitIntoFrames(samples);
      return detectorPath
        ? byModel(frames, frames)
        : byLoudness(frames, loudnessDetector(frames.slice(0, -1)));
    },
    openStream() {
      const [stream, chanceOf, standsOut] = [streamCount++, loudnessDetector(), loudnessGate()];
      return async (samples) => {
        const frames = splitIntoFrames(samples);
        // In a quiet room, or one with a steady hum, the child process is not woken.
        return detectorPath
          ? byModel(frames, frames.filter(standsOut), stream)
          : byLoudness(frames, chanceOf);
      };
    },
    transcribe: (speech, names, effort, wakePhrases = []) =>
      call({ type: "transcribe", speech, names, effort, wakePhrases }),
    pid: () => supervisor.pid,
    close: () => supervisor.close(),
  };
}
