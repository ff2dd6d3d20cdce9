/** "Did it go above 20?" */
import type { TZDate } from "@date-fns/tz";
import type { NamedPoint } from "../history.js";
import type { Digest } from "./digest.js";
import { clockTime } from "./sentences.js";

export interface Limit {
  words: string;
  extreme: "min" | "max";
  isPassedBy(value: number): boolean;
}

export function readLimit(statistic: string): Limit | undefined {
  const [words, side, number] = /^(above|below) (-?\d+(?:\.\d+)?)$/.exec(statistic) ?? [];
  if (!words) return undefined;
  return side === "above"
    ? { words, extreme: "max", isPassedBy: (value) => value > Number(number) }
    : { words, extreme: "min", isPassedBy: (value) => value < Number(number) };
}

/** Finds when a series last went past a limit. */
export class Crossing {
  private atMs: number | undefined;
  private wasWithin = false;

  constructor(private readonly limit: Limit) {}

  add(point: NamedPoint): void {
    const value = point[this.limit.extreme] ?? point.value;
    if (typeof value !== "number") return;
    const isPast = this.limit.isPassedBy(value);
    if (isPast && this.wasWithin) this.atMs = point.tsMs;
    this.wasWithin = !isPast;
  }

  /** Nothing, if there are no numbers to judge by. */
  verdict(digest: Digest, now: TZDate): string[] {
    const { words, extreme } = this.limit;
    const reached = digest[extreme];
    if (!reached) return [];
    if (!this.limit.isPassedBy(reached.value)) return [`No, I have no reading ${words}.`];
    return [
      this.atMs ? `Yes, it last went ${words} at ${clockTime(this.atMs, now)}.` : `Yes, it was ${words}.`,
    ];
  }
}
