import type { Scene } from "../understanding.js";
import type { Word } from "../words.js";
import type { Catalogue } from "./catalogue.js";

/** An utterance, with all that is needed to understand it. */
export interface Hearing {
  utterance: string;
  words: Word[];
  scene: Scene;
  catalogue: Catalogue;
  /** The speaker's answers to "which one?": device ids, under an action's index and the words in doubt. */
  chosen?: Record<string, string[]>;
}
