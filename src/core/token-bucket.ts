import { secondMs } from "./duration.js";

/** Allows `burst` at once, and `perSecond` from then on. */
export class TokenBucket {
  private tokens: number;
  private atMs: number | undefined;

  constructor(
    private readonly burst: number,
    private readonly perSecond: number,
  ) {
    this.tokens = burst;
  }

  /** `nowMs` is monotonic. False, with nothing taken, if the bucket holds too little. */
  take(nowMs: number, count = 1): boolean {
    const gained = ((nowMs - (this.atMs ?? nowMs)) / secondMs) * this.perSecond;
    this.tokens = Math.min(this.tokens + gained, this.burst);
    this.atMs = nowMs;
    if (this.tokens < count) return false;
    this.tokens -= count;
    return true;
  }
}
