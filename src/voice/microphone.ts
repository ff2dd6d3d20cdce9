/** Keeps a microphone recording, through unplugging, and feeds its sound to a listener. */
import type { Cancel, Clock } from "../core/clock.js";
import { messageOf } from "../core/errors.js";
import { type AlsaProcess, record } from "./audio/alsa.js";
import { joinSamples } from "./audio/sound.js";
import type { Ears } from "./hearing/ears.js";
import { frameSamples, framesIn } from "./hearing/frames.js";
import type { Listener, MicrophoneFrame } from "./listener.js";

export interface MicrophoneOptions {
  device: string;
  clock: Clock;
  ears: Ears;
  listener: Listener;
  ownSound(): string | undefined;
  /** Told when it stops working, and with nothing when it works. */
  onOutcome(problem: string | undefined): void;
}

const retryMs = 2_000;
/** While nobody speaks, frames go to the detector in batches, which takes far less CPU. */
const idleBatchFrames = 6;
/** A command heard longer ago than this is no longer wanted. */
const backlogFramesMax = framesIn(10_000);

export class Microphone {
  /** When the frame that the listener is at came in, on the monotonic clock. */
  frameAtMs = 0;
  private recording: AlsaProcess | undefined;
  private cancelRetry: Cancel | undefined;
  private rest: Float32Array = new Float32Array();
  private waiting: (Omit<MicrophoneFrame, "speech"> & { atMs: number })[] = [];
  private isDraining = false;
  private hasGap = false;
  private works = false;
  private closed = false;

  constructor(private readonly options: MicrophoneOptions) {}

  open(): void {
    const { device, clock } = this.options;
    this.recording = record(device, (samples) => this.take(samples));
    void this.recording.ended.then((problem = "arecord ended") => {
      if (this.closed) return;
      this.fail(problem);
      this.cancelRetry = clock.after(retryMs, () => this.open());
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    this.waiting = [];
    this.cancelRetry?.();
    this.recording?.kill();
    await this.recording?.ended;
  }

  private take(samples: Float32Array): void {
    const [own, atMs] = [this.options.ownSound(), this.options.clock.monotonicMs()];
    this.rest = joinSamples([this.rest, samples]);
    for (; this.rest.length >= frameSamples; this.rest = this.rest.subarray(frameSamples)) {
      this.waiting.push({ samples: this.rest.subarray(0, frameSamples), own, atMs });
    }
    if (this.waiting.length > backlogFramesMax) this.fail("the board is too busy to keep up with it");
    if (!this.isDraining) void this.drain();
  }

  private async drain(): Promise<void> {
    const { ears, listener, onOutcome } = this.options;
    this.isDraining = true;
    try {
      while (!this.closed && this.waiting.length >= (listener.isBusy ? 1 : idleBatchFrames)) {
        if (this.hasGap) listener.reset();
        this.hasGap = false;
        const batch = this.waiting.splice(0);
        const frames = await ears.detect(joinSamples(batch.map(({ samples }) => samples)), false);
        for (const [index, frame] of frames.entries()) {
          this.frameAtMs = batch[index]?.atMs ?? 0;
          if (!this.hasGap && !this.closed) await listener.push({ ...frame, own: batch[index]?.own });
        }
        if (this.works || this.hasGap) continue;
        this.works = true;
        onOutcome(undefined);
      }
    } catch (error) {
      if (!this.closed) this.fail(messageOf(error));
    }
    this.isDraining = false;
  }

  private fail(problem: string): void {
    this.works = false;
    this.hasGap = true;
    this.waiting = [];
    this.options.onOutcome(problem);
  }
}
