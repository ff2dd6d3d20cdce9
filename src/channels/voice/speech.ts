/** The speech models of one runtime. Each is fetched and loaded when it is first used. */
import type { Caller } from "../../core/caller.js";
import { BridleError, messageOf } from "../../core/errors.js";
import type { Runtime } from "../../harness/runtime.js";
import { fetchIfMissing, voiceModels } from "../../voice/models.js";
import { recogniseClip } from "../../voice/recognition/recognise.js";
import { createRecogniser, type Recogniser } from "../../voice/recognition/recogniser.js";
import { createSynthesiser, type Synthesiser } from "../../voice/synthesis/synthesiser.js";
import { type Place, speechContextOf } from "./context.js";

export interface SpeechOptions {
  threads: number;
  wakePhrases: readonly string[];
  /** A microphone that is always on needs the model that tells speech from noise. */
  fetchesDetector: boolean;
}

/** Clips wait in line with the microphones' sound, which must not fall far behind. */
const clipsAtOnceMax = 3;

export class Speech {
  private readonly stopping = new AbortController();
  private readonly opened: (Recogniser | Synthesiser)[] = [];
  private clipCount = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly options: SpeechOptions = { threads: 1, wakePhrases: [], fetchesDetector: false },
  ) {}

  readonly recogniser = this.onFirstUse(async (signal) => {
    for (const alias of [voiceModels.quick, voiceModels.careful]) await fetchIfMissing(alias, { signal });
    if (this.options.fetchesDetector) {
      await fetchIfMissing(voiceModels.detector, { signal }).catch((error) => {
        const problem = `Speech is found by loudness alone, which does poorly in noise. ${messageOf(error)}`;
        this.runtime.parts.log("warn", "voice", { problem });
      });
    }
    return createRecogniser({ threads: this.options.threads });
  });

  readonly synthesiser = this.onFirstUse(async (signal) => {
    await fetchIfMissing(voiceModels.voice, { signal });
    return createSynthesiser({ threads: this.options.threads });
  });

  /** The words of a whole recording, heard as the speaker's next turn would understand them. Throws `busy`. */
  async transcribe(samples: Float32Array, speaker: Place & { caller: Caller }) {
    if (this.clipCount >= clipsAtOnceMax) throw new BridleError("busy", "I am busy with other recordings.");
    const { emergencyStop } = this.runtime.parts.safety;
    const stopCount = emergencyStop.state().count;
    this.clipCount++;
    try {
      const recogniser = await this.recogniser();
      const context = speechContextOf(this.runtime, speaker, this.options.wakePhrases);
      const { text, unsure } = await recogniseClip(samples, recogniser, context);
      // A clip may have waited for a download, and what was said before an emergency stop is read back.
      const isStale = emergencyStop.state().count !== stopCount;
      const isPin = context.question?.kind === "approval" && context.question.wantsPin;
      return { text, unsure: unsure || isStale, isPin };
    } finally {
      this.clipCount--;
    }
  }

  async close(): Promise<void> {
    this.stopping.abort(new BridleError("cancelled", "Bridle is shutting down."));
    await Promise.all(this.opened.map((model) => model.close()));
  }

  /** After a failure the next use tries again. */
  private onFirstUse<Model extends Recogniser | Synthesiser>(open: (signal: AbortSignal) => Promise<Model>) {
    const { signal } = this.stopping;
    let opening: Promise<Model> | undefined;
    return (): Promise<Model> => {
      opening ??= open(signal)
        .then((model) => {
          signal.throwIfAborted();
          this.opened.push(model);
          return model;
        })
        .catch((error) => {
          opening = undefined;
          throw error;
        });
      return opening;
    };
  }
}
