/** "Did it go above 20?" */
import type { TZDate } from "@date-fns/tz";
import type { Figures } from "../queries/past.js";
import type { Mark } from "../queries/spells.js";
import { clockTime } from "./sentences.js";

export interface Limit {
  words: string;
  extreme: "min" | "max";
  mark: Mark;
}

export function readLimit(statistic: string): Limit | undefined {
  const [words, side, number] = /^(above|below) (-?\d+(?:\.\d+)?)$/.exec(statistic) ?? [];
  if (!words) return undefined;
  return side === "above"
    ? { words, extreme: "max", mark: { above: Number(number) } }
    : { words, extreme: "min", mark: { below: Number(number) } };
}

/** Nothing, if there are no numbers to judge by. */
export function verdict({ words }: Limit, { mark }: Figures, now: TZDate): string[] {
  if (!mark) return [];
  if (!mark.last) return [`No, I have no reading ${words}.`];
  const { fromMs } = mark.last;
  return [fromMs ? `Yes, it last went ${words} at ${clockTime(fromMs, now)}.` : `Yes, it was ${words}.`];
}
