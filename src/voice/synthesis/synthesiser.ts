/** Turns text into speech. The voice runs in a child process, which starts when it is first needed. */
import { LRUCache } from "lru-cache";
import { packagePath } from "../../inference/package-root.js";
import { Supervisor } from "../../inference/supervisor.js";
import { joinSamples, type Sound, samplesIn } from "../audio/sound.js";
import { pathsOf, voiceModels } from "../models.js";
import { clausesOf } from "./speakable.js";
import type { SynthesiserRequest } from "./synthesiser-child.js";

export interface Synthesiser {
  load(): Promise<unknown>;
  /** Starts on the first clause of a text that may soon be wanted. */
  prepare(text: string): void;
  /** Gives the sound in pieces, each as soon as it is made. */
  speak(text: string): AsyncGenerator<Sound>;
  /** Undefined if nothing in the text can be said. */
  speakWhole(text: string): Promise<Sound | undefined>;
  pid(): number | undefined;
  close(): Promise<void>;
}

/** A clause's sound, whose start can be played while the rest is being made. */
type Pieces = Promise<{ sound: Sound; rest: Pieces } | undefined>;

const pauseAfterClauseMs = 150;
/** Recent clauses are kept, since most replies recur. */
const cachedLettersMax = 1_000;

/** Throws `model_unavailable` if the voice's files are missing. */
export function createSynthesiser({ threads = 1 } = {}): Synthesiser {
  const supervisor = new Supervisor({
    scriptPath: packagePath("dist/voice/synthesis/synthesiser-child.js"),
    label: "The process that speaks",
    loadRequest: { paths: pathsOf(voiceModels.voice), threads } satisfies SynthesiserRequest,
    silenceMaxMs: 120_000,
  });
  const made = new LRUCache<string, Pieces>({
    maxSize: cachedLettersMax,
    sizeCalculation: (_, clause) => clause.length,
    memoMethod: make,
  });

  function make(clause: string): Pieces {
    let settle: (pieces: Awaited<Pieces> | Pieces) => void;
    const next = () => {
      const pieces: Pieces = new Promise((resolve) => {
        settle = resolve;
      });
      // A failure is not cached, and must not go unhandled when nobody awaits the clause.
      pieces.catch(() => made.delete(clause));
      return pieces;
    };
    const first = next();
    const onProgress = (sound: Sound) => {
      const settleThis = settle;
      settleThis({ sound, rest: next() });
    };
    supervisor.call<void, Sound>({ clause } satisfies SynthesiserRequest, { onProgress }).then(
      () => settle(undefined),
      (error) => settle(Promise.reject(error)),
    );
    return first;
  }

  async function* speak(text: string): AsyncGenerator<Sound> {
    let pause: Sound | undefined;
    for (const clause of clausesOf(text)) {
      if (pause) yield pause;
      for (let piece = await made.memo(clause); piece; piece = await piece.rest) {
        const { rateHz } = piece.sound;
        pause ??= { samples: new Float32Array(samplesIn(pauseAfterClauseMs, rateHz)), rateHz };
        yield piece.sound;
      }
    }
  }

  return {
    load: () => supervisor.load(),
    prepare(text) {
      const [clause] = clausesOf(text);
      if (clause) void made.memo(clause);
    },
    speak,
    async speakWhole(text) {
      const sounds: Sound[] = [];
      for await (const sound of speak(text)) sounds.push(sound);
      return (
        sounds[0] && { samples: joinSamples(sounds.map(({ samples }) => samples)), rateHz: sounds[0].rateHz }
      );
    },
    pid: () => supervisor.pid,
    close: () => supervisor.close(),
  };
}
