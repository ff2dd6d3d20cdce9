/** A microphone and a speaker, on this board or across the network. */

export interface AudioStream {
  /** Resolves with what went wrong, or with nothing after a clean end. */
  ended: Promise<string | undefined>;
  kill(): void;
}

/** Takes one channel at `playingRateHz`. */
export interface Player extends AudioStream {
  write(samples: Float32Array): void;
  finish(): void;
}

export interface RecordingEvents {
  /** One channel at `recordingRateHz`. */
  samples(samples: Float32Array): void;
  /** It works, though it may send no sound until someone speaks. */
  ready(): void;
  /** The next samples do not continue the last ones. With `woke` they follow the device's own wake word. */
  gap(woke: boolean): void;
}

export interface AudioInput {
  record(on: RecordingEvents): AudioStream;
  /** Tells the device that Bridle is being spoken to, and when that is over. */
  setConversing?(isConversing: boolean): void;
}

export interface AudioOutput {
  play(): Player;
}
