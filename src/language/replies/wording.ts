/** Everything that Bridle says, as each tongue must supply it. */
import type { Device, State } from "../../devices/device.js";
import type { Doubt } from "../../devices/registry.js";
import type { CommandOutcome } from "../../safety/command.js";
import type { Action, Topic } from "../action.js";
import type { Enquiry, Tongue } from "../understanding.js";
import { isChinese } from "../words.js";
import { chineseWording } from "./chinese.js";
import { englishWording } from "./english.js";

export interface Tally {
  asks: Enquiry;
  /** The names of the devices that are in the state asked about, and of those that are not. */
  matching: string[];
  others: string[];
  /** Whether some device could not be read. */
  isPartial: boolean;
}

export interface Wording {
  nothing: string;
  dismissed: string;
  noQuestion: string;
  leftAlone: string;
  unclear: string;
  tooMuch: string;
  contradictory: string;
  amount: string;
  nothingToUndo: string;
  missing(said: string): string;
  noneFor(topic: Topic, said: string): string;
  unable(names: string[]): string;
  which(names: string[]): string;
  /** Reads a guess back. */
  shall(action: Action, name: string): string;
  /** For devices of one kind that were told the same and fared the same. */
  outcome(names: string[], device: Device | undefined, outcome: CommandOutcome): string;
  reading(device: Device, state: State, units: Record<string, string | undefined>): string;
  doubt(name: string, doubt: Doubt | "assumed"): string;
  verdict(holds: boolean): string;
  tally(tally: Tally): string;
  andMore(count: number): string;
  /** Between sentences. */
  space: string;
}

export const wordings: Record<Tongue, Wording> = { en: englishWording, zh: chineseWording };

export function tongueOf(utterance: string): Tongue {
  return isChinese(utterance) ? "zh" : "en";
}

export function wordingFor(utterance: string): Wording {
  return wordings[tongueOf(utterance)];
}
