import { secondMs } from "../../core/duration.js";
import { BridleError } from "../../core/errors.js";
import { clipMaxMs, samplesIn } from "../../voice/audio/sound.js";
import { createChunkReader } from "../../voice/wyoming/audio.js";
import type { WyomingEvent } from "../../voice/wyoming/events.js";

/** The sound of one request. It is kept in one array, so that its memory does not depend on how small the chunks are. */
export class Recording {
  private readonly read = createChunkReader();
  private buffer: Float32Array | undefined;
  private length = 0;

  /** A recording that is too long is refused whole, as its end may change its meaning. */
  add(chunk: WyomingEvent): void {
    const samples = this.read(chunk);
    this.buffer ??= new Float32Array(samplesIn(clipMaxMs));
    if (this.length + samples.length > this.buffer.length)
      throw new BridleError("too_large", `A recording may be at most ${clipMaxMs / secondMs} seconds long.`);
    this.buffer.set(samples, this.length);
    this.length += samples.length;
  }

  samples(): Float32Array {
    return this.buffer?.slice(0, this.length) ?? new Float32Array();
  }
}
