/** Speaking as the runtime sees it. The voice runs in a child process, which starts when it is first needed. */
import { LRUCache } from "lru-cache";
import { packagePath } from "../../inference/package-root.js";
import { Supervisor } from "../../inference/supervisor.js";
import { joinSamples, type Sound, samplesIn } from "../audio/sound.js";
import { pathsOf, voiceModels } from "../models.js";
import type { MouthRequest } from "./mouth-child.js";
import { clausesOf } from "./speakable.js";

export interface Mouth {
  load(): Promise<unknown>;
  /** Makes each clause as it is asked for. */
  speak(text: string, signal?: AbortSignal): AsyncGenerator<Sound>;
  /** Undefined if nothing in the text can be said. */
  speakWhole(text: string): Promise<Sound | undefined>;
  pid(): number | undefined;
  close(): Promise<void>;
}

const pauseAfterClauseMs = 150;
/** A site says the same few things again and again. */
const cacheBytesMax = 6 * 2 ** 20;

/** Throws `model_unavailable` if the voice's files are missing. */
export function createMouth({ threads = 1 } = {}): Mouth {
  const supervisor = new Supervisor({
    scriptPath: packagePath("dist/voice/speaking/mouth-child.js"),
    label: "The process that speaks",
    loadRequest: { paths: pathsOf(voiceModels.voice), threads } satisfies MouthRequest,
    silenceMaxMs: 120_000,
  });
  const made = new LRUCache<string, Sound>({
    maxSize: cacheBytesMax,
    sizeCalculation: ({ samples }) => samples.byteLength,
  });

  async function* speak(text: string, signal?: AbortSignal): AsyncGenerator<Sound> {
    for (const clause of clausesOf(text)) {
      let sound = made.get(clause);
      if (!sound) {
        const { samples, rateHz } = await supervisor.call<Sound>({ clause } satisfies MouthRequest, {
          signal,
        });
        sound = {
          samples: joinSamples([samples, new Float32Array(samplesIn(pauseAfterClauseMs, rateHz))]),
          rateHz,
        };
        made.set(clause, sound);
      }
      yield sound;
    }
  }

  return {
    load: () => supervisor.load(),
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
