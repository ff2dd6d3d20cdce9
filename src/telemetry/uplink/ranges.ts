/** The sequence numbers above `after`, up to and including `upTo`. */
export interface Range {
  after: number;
  upTo: number;
}

/** A set of sequence numbers, as sorted ranges that do not touch. */
export class Ranges {
  /** `list` must already be sorted, with no two touching. */
  constructor(public list: readonly Range[] = []) {}

  with(ranges: Iterable<Range>): Ranges {
    const union = new Ranges(this.list);
    for (const range of ranges) union.add(range);
    return union;
  }

  add({ after, upTo }: Range): void {
    if (upTo <= after) return;
    const below = this.list.filter((range) => range.upTo < after);
    const above = this.list.filter((range) => range.after > upTo);
    const touched = this.list.slice(below.length, this.list.length - above.length);
    const merged = {
      after: Math.min(after, touched[0]?.after ?? after),
      upTo: Math.max(upTo, touched.at(-1)?.upTo ?? upTo),
    };
    this.list = [...below, merged, ...above];
  }

  /** The first stretch of `within` that is not in the set. */
  firstMissing(within: Range): Range | undefined {
    let { after } = within;
    for (const range of this.list) {
      if (range.after > after) {
        return after < within.upTo ? { after, upTo: Math.min(range.after, within.upTo) } : undefined;
      }
      after = Math.max(after, range.upTo);
    }
    return after < within.upTo ? { after, upTo: within.upTo } : undefined;
  }

  /** How many of the set's numbers lie above `floor`. */
  countAbove(floor: number): number {
    return this.list.reduce((sum, { after, upTo }) => sum + Math.max(upTo - Math.max(after, floor), 0), 0);
  }
}
