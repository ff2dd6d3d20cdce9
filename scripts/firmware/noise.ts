/** The same numbers for the same seed, from 0 up to 1. */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b9) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** One direction of a bad line: a share of its frames is corrupted, dropped or duplicated. */
export class NoisyLine {
  share = 0;
  readonly counts = { frames: 0, corrupted: 0, dropped: 0, duplicated: 0 };
  private frame: number[] = [];

  constructor(private readonly random: () => number) {}

  carry(bytes: Iterable<number>): number[] {
    const carried: number[] = [];
    for (const byte of bytes) {
      this.frame.push(byte);
      if (this.share === 0) carried.push(...this.frame.splice(0));
      else if (byte === 0x0a) carried.push(...this.harm(this.frame.splice(0)));
    }
    return carried;
  }

  private harm(frame: number[]): number[] {
    const below = (limit: number) => Math.floor(this.random() * limit);
    this.counts.frames++;
    if (this.random() >= this.share) return frame;
    const fault = (["corrupted", "dropped", "duplicated"] as const)[below(3)] ?? "dropped";
    this.counts[fault]++;
    if (fault === "dropped") return [];
    if (fault === "duplicated") return [...frame, ...frame];
    const at = below(frame.length);
    const flipped = (frame[at] ?? 0) ^ (1 << below(8));
    const garbage = Array.from({ length: below(5) }, () => below(256));
    return below(2) ? frame.with(at, flipped) : frame.toSpliced(at, 1 + below(3), ...garbage);
  }
}
