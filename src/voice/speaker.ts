/** Plays tones and replies one after another, and knows what the microphone may be hearing of them. */
import { messageOf } from "../core/errors.js";
import type { AudioOutput, Player } from "./audio/device.js";
import { durationMsOf, playingRateHz, resample } from "./audio/sound.js";
import type { Synthesiser } from "./synthesis/synthesiser.js";

export interface SpeakerOptions {
  output: AudioOutput;
  /** How long after the end of a sound the microphone may still deliver it. */
  echoMs: number;
  synthesiser(): Promise<Synthesiser>;
  /** Called after each playing, with the problem if there was one. */
  onOutcome(problem: string | undefined): void;
}

/** A speaker that never finishes would leave Bridle deaf to commands. */
const drainMaxMs = 5_000;
/** How long the device is held open for a reply that does not come. */
const readyMaxMs = 5_000;

export class Speaker {
  private queue: Promise<unknown> = Promise.resolve();
  private hushing = new AbortController();
  private sounding = { words: "", untilMs: 0 };
  private toneUntilMs = 0;
  private ready: { player: Player; expiry: NodeJS.Timeout } | undefined;
  private sayingCount = 0;

  constructor(private readonly options: SpeakerOptions) {}

  /** What is being said, or was a moment ago. Empty during a tone, and undefined when all is quiet. */
  ownSound(): string | undefined {
    if (performance.now() < this.sounding.untilMs) return this.sounding.words;
    return performance.now() < this.toneUntilMs ? "" : undefined;
  }

  /** Opens the device for a reply that is about to be due, and starts on its likely words. */
  getReady(likelyText = ""): void {
    // A fault is reported when the reply is played.
    this.options.synthesiser().then(
      (model) => model.prepare(likelyText),
      () => {},
    );
    // Many devices take one player at a time.
    if (this.sayingCount > 0) return;
    this.ready ??= {
      player: this.options.output.play(),
      expiry: setTimeout(() => this.takeReady()?.kill(), readyMaxMs),
    };
    this.ready.expiry.refresh();
  }

  /** Plays the tone at once, and the text when it comes. Resolves with false if it was hushed. Never rejects. */
  say(tone: Float32Array, text?: Promise<string>, onFirstSound?: () => void): Promise<boolean> {
    const { signal } = this.hushing;
    this.sayingCount++;
    const said = this.queue.then(async () => {
      if (!signal.aborted) await this.playAll(tone, text, signal, onFirstSound);
      this.sayingCount--;
      return !signal.aborted;
    });
    this.queue = said;
    return said;
  }

  /** Ends what is playing, and drops what waits. */
  hush(): void {
    this.hushing.abort();
    this.hushing = new AbortController();
  }

  close(): void {
    this.hush();
    this.takeReady()?.kill();
  }

  private takeReady(): Player | undefined {
    const { player, expiry } = this.ready ?? {};
    clearTimeout(expiry);
    this.ready = undefined;
    return player;
  }

  private async playAll(
    tone: Float32Array,
    text: Promise<string> | undefined,
    signal: AbortSignal,
    onFirstSound: (() => void) | undefined,
  ): Promise<void> {
    const { output, echoMs, synthesiser, onOutcome } = this.options;
    const player = this.takeReady() ?? output.play();
    signal.addEventListener("abort", player.kill);
    let queuedMs = durationMsOf({ samples: tone, rateHz: playingRateHz });
    this.toneUntilMs = performance.now() + queuedMs + echoMs;
    player.write(tone);
    let problem: string | undefined;
    let hasSpoken = false;
    try {
      const words = text ? await Promise.race([text, player.ended.then(() => "")]) : "";
      for await (const sound of (await synthesiser()).speak(words)) {
        if (signal.aborted) break;
        this.sounding = { words, untilMs: Number.POSITIVE_INFINITY };
        player.write(resample(sound, playingRateHz));
        queuedMs += durationMsOf(sound);
        if (!hasSpoken) onFirstSound?.();
        hasSpoken = true;
      }
    } catch (error) {
      problem = messageOf(error);
    }
    player.finish();
    const stuck = setTimeout(player.kill, queuedMs + drainMaxMs);
    problem = (await player.ended) ?? problem;
    clearTimeout(stuck);
    signal.removeEventListener("abort", player.kill);
    if (hasSpoken) this.sounding.untilMs = performance.now() + echoMs;
    if (!signal.aborted) onOutcome(problem);
  }
}
