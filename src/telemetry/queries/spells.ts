/** `fromMs` is absent if its start was not seen, and `toMs` if its end was not. */
export interface Spell {
  fromMs?: number;
  toMs?: number;
  seenUntilMs: number;
  /** It still held at the end of the span. */
  isOngoing: boolean;
}

/** The stretches of a span in which something was so: a pump on, a door shut, a reading below a mark. */
export interface Spells {
  ms: number;
  /** How many times it was seen to begin. */
  count: number;
  first?: Spell;
  last?: Spell;
}

export type Mark = { above: number } | { below: number };

/** What share of a point's time was past the mark. A summary keeps only its extremes, so it is taken to be spread between them. */
export function sharePast(mark: Mark, { value, min, max }: { value: unknown; min?: number; max?: number }) {
  if (typeof value !== "number") return undefined;
  const [low, high] = [min ?? value, max ?? value];
  const past = "above" in mark ? high - mark.above : mark.below - low;
  return past > 0 ? Math.min(past / (high - low), 1) : 0;
}

/** Follows one test along a series. A share is how much of a point's time it held for, if the point can tell. */
export class SpellCounter {
  readonly spells: Spells = { ms: 0, count: 0 };

  constructor(
    private share: number | undefined,
    private readonly endMs: number,
  ) {}

  /** The latest point is known to have held for this long, and until then. */
  credit(knownMs: number, untilMs: number): void {
    if (!this.share || knownMs <= 0) return;
    this.spells.ms += Math.round(knownMs * this.share);
    Object.assign(this.spells.last ?? this.begin(undefined, untilMs), {
      seenUntilMs: untilMs,
      isOngoing: untilMs >= this.endMs,
    });
  }

  /** `wasHeard`: the point before it held right up to this one. */
  add(share: number | undefined, tsMs: number, wasHeard: boolean): void {
    const { spells, share: before } = this;
    this.share = share;
    if (share && before === 0) spells.count++;
    if (share && !(before && spells.last)) this.begin(before === 0 ? tsMs : undefined, tsMs);
    if (before && share === 0 && wasHeard && spells.last) spells.last.toMs = tsMs;
  }

  private begin(fromMs: number | undefined, seenUntilMs: number): Spell {
    this.spells.last = { fromMs, seenUntilMs, isOngoing: false };
    this.spells.first ??= this.spells.last;
    return this.spells.last;
  }
}
