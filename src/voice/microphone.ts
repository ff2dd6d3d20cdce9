/** Keeps a microphone recording, through unplugging or a lost connection, and feeds its sound to a listener. */
import type { Cancel, Clock } from "../core/clock.js";
import { messageOf } from "../core/errors.js";
import type { AudioInput, AudioStream } from "./audio/device.js";
import { joinSamples } from "./audio/sound.js";
import type { Listener, MicrophoneFrame } from "./listener.js";
import { frameSamples, framesIn } from "./recognition/frames.js";
import type { Recogniser, SpeechFinder } from "./recognition/recogniser.js";

export interface MicrophoneOptions {
  input: AudioInput;
  clock: Clock;
  recogniser: Recogniser;
  listener: Listener;
  ownSound(): string | undefined;
  soundElsewhere(): string;
  /** The device heard its own wake word. */
  onWoke(): void;
  /** Called with the problem when it stops working, and with none when it works again. */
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
  private recording: AudioStream | undefined;
  private cancelRetry: Cancel | undefined;
  private rest: Float32Array = new Float32Array();
  private waiting: Omit<MicrophoneFrame, "speech">[] = [];
  private isDraining = false;
  private hasGap = false;
  private hasWoken = false;
  private works = false;
  private closed = false;

  private readonly detect: SpeechFinder;

  constructor(private readonly options: MicrophoneOptions) {
    this.detect = options.recogniser.openStream();
  }

  open(): void {
    const { input, clock } = this.options;
    this.recording = input.record({
      samples: (samples) => this.take(samples),
      ready: () => this.succeed(),
      gap: (woke) => this.startAfresh(woke),
    });
    void this.recording.ended.then((problem = "its recording ended") => {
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
    const { ownSound, soundElsewhere, clock } = this.options;
    const circumstances = { own: ownSound(), elsewhere: soundElsewhere(), atMs: clock.monotonicMs() };
    this.rest = joinSamples([this.rest, samples]);
    for (; this.rest.length >= frameSamples; this.rest = this.rest.subarray(frameSamples)) {
      this.waiting.push({ samples: this.rest.subarray(0, frameSamples), ...circumstances });
    }
    if (this.waiting.length > backlogFramesMax) this.fail("the board is too busy to keep up with it");
    if (!this.isDraining) void this.drain();
  }

  private async drain(): Promise<void> {
    const { listener, onWoke } = this.options;
    this.isDraining = true;
    try {
      while (!this.closed && this.waiting.length >= (listener.isBusy ? 1 : idleBatchFrames)) {
        if (this.hasGap) listener.reset();
        if (this.hasWoken) onWoke();
        this.hasGap = this.hasWoken = false;
        const batch = this.waiting.splice(0);
        const frames = await this.detect(joinSamples(batch.map(({ samples }) => samples)));
        for (const [index, frame] of batch.entries()) {
          this.frameAtMs = frame.atMs;
          if (!this.hasGap && !this.closed)
            await listener.push({ ...frame, speech: frames[index]?.speech ?? 0 });
        }
        if (!this.hasGap) this.succeed();
      }
    } catch (error) {
      if (!this.closed) this.fail(messageOf(error));
    }
    this.isDraining = false;
  }

  private startAfresh(hasWoken: boolean): void {
    this.hasGap = true;
    this.hasWoken = hasWoken;
    this.waiting = [];
  }

  private succeed(): void {
    if (!this.works && !this.closed) this.options.onOutcome(undefined);
    this.works = true;
  }

  private fail(problem: string): void {
    this.works = false;
    this.startAfresh(false);
    this.options.onOutcome(problem);
  }
}
