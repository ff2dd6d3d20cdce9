/**
 * Turns the microphone's stream into things said to Bridle. It counts time in frames of sound, so it behaves
 * the same when it lags or runs ahead. Speech that is not for Bridle is dropped, and never leaves this class.
 */
import type { State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import { isEmergencyStop, yesOrNo } from "../language/index.js";
import { setInput } from "../tools/calls.js";
import type { Ears } from "./hearing/ears.js";
import { type Frame, framesIn, marginFrames, speechChance, speechOnly } from "./hearing/frames.js";
import { hear, isStopPhrase, mayBeForUs, type Setting, type Utterance } from "./hearing/hear.js";
import { emergencyPhrases, interruptionIn } from "./hearing/interruption.js";
import type { Heard } from "./hearing/judge.js";
import { plainWords } from "./hearing/words.js";

export interface ListenerOptions {
  ears: Ears;
  setting(): Setting;
  /** The quiet that ends a command. */
  silenceMs: number;
  /** The same, for one that may well go on. */
  pauseMs: number;
  on: {
    /** The wake phrase was said by itself. */
    wake(): void;
    /** It will be `said`, or be a `wake`, unless more follows. */
    nearlySaid(heard: Heard): void;
    said(heard: Heard): void;
    /** Someone may be saying "stop" over the reply. */
    hush(): void;
    tooLong(): void;
    /** Nothing was said after `listen`. */
    gaveUp(): void;
  };
}

export interface MicrophoneFrame extends Frame {
  /** What the speaker was saying at the time. Empty for a tone. */
  own?: string;
}

interface Stretch {
  frames: Frame[];
  length: number;
  quietFrames: number;
  /** It needs no wake phrase. */
  invited: boolean;
  /** It follows other talk after no more than a breath. */
  midTalk: boolean;
  /** Set once Bridle's own voice is in it. */
  own?: string;
  /** Undefined until it has been checked for the wake phrase. */
  ignored?: boolean;
  /** What has been said so far, while it is quiet. */
  heard?: Utterance;
}

/** After this much quiet the speech so far is transcribed, while the wait for the rest of the silence goes on. */
const breathFrames = marginFrames + 1;
const invitationFrames = framesIn(8_000);
/** Talk that has gone on this long is checked for the wake phrase, and dropped if it has none. */
const probeFrames = framesIn(2_500);
const commandFramesMax = framesIn(20_000);
const overlap = { everyFrames: framesIn(500), windowFrames: framesIn(2_500) };

export class Listener {
  private stretch: Stretch | undefined;
  private leadIn: Frame[] = [];
  private invitedFor = 0;
  private framesSinceTalk = Number.POSITIVE_INFINITY;

  constructor(private readonly options: ListenerOptions) {}

  /** While it is, frames should come without delay. */
  get isBusy(): boolean {
    return this.stretch !== undefined;
  }

  /** What is said next needs no wake phrase. */
  listen(): void {
    this.invitedFor = invitationFrames;
    if (this.stretch && !this.stretch.midTalk && this.stretch.length < probeFrames)
      this.stretch.invited = true;
  }

  /** After a gap in the sound, when a command may have lost its start or its end. */
  reset(): void {
    this.stretch = undefined;
    this.leadIn = [];
    this.invitedFor = 0;
    this.framesSinceTalk = 0;
  }

  /** One frame at a time: wait for each before giving the next. */
  async push({ own, samples, speech: chance }: MicrophoneFrame): Promise<void> {
    // By loudness alone, a tone is speech.
    const frame = { samples, speech: own === "" && !this.options.ears.knowsSpeech ? 0 : chance };
    const stretch = this.stretch ?? this.begin(frame, own);
    if (!stretch) return;
    const needed = stretch.quietFrames < breathFrames ? speechChance.holds : speechChance.starts;
    stretch.quietFrames = frame.speech >= needed ? 0 : stretch.quietFrames + 1;
    stretch.length++;
    if (own && !stretch.own?.includes(own)) stretch.own = `${stretch.own ?? ""} ${own}`;
    if (!stretch.ignored || stretch.own) stretch.frames.push(frame);
    await (stretch.own ? this.followOverlap(stretch, stretch.own) : this.follow(stretch));
  }

  private begin(frame: Frame, own: string | undefined): Stretch | undefined {
    if (frame.speech >= speechChance.starts) {
      const midTalk = this.framesSinceTalk < framesIn(this.options.silenceMs);
      this.stretch = {
        frames: this.leadIn,
        length: 0,
        quietFrames: 0,
        invited: this.invitedFor > 0,
        midTalk,
      };
      this.leadIn = [];
      return this.stretch;
    }
    this.leadIn = own ? [] : [...this.leadIn.slice(-2 * marginFrames), frame];
    this.framesSinceTalk++;
    if (this.invitedFor > 0 && !own && --this.invitedFor === 0) this.options.on.gaveUp();
    return undefined;
  }

  private async follow(stretch: Stretch): Promise<void> {
    const { ears, setting, on } = this.options;
    if (stretch.quietFrames === 0 && stretch.heard?.text === "" && this.isForUs(stretch, stretch.heard)) {
      // The wake phrase and a breath: what follows is heard by itself, so that it cannot spoil the phrase.
      stretch.frames = stretch.frames.slice(-breathFrames);
      stretch.invited = true;
      this.invitedFor = invitationFrames;
    }
    const { quietFrames, invited } = stretch;
    if (stretch.ignored) return quietFrames < breathFrames ? undefined : this.drop(stretch);
    if (stretch.length > commandFramesMax) {
      Object.assign(stretch, { ignored: true, frames: [] });
      this.invitedFor = 0;
      return on.tooLong();
    }
    if (quietFrames === 0) stretch.heard = undefined;
    if (quietFrames === breathFrames) {
      stretch.heard = await hear(stretch.frames, ears, setting(), invited);
      if (this.isForUs(stretch, stretch.heard)) on.nearlySaid(stretch.heard);
      // A lone word may be the first half of the wake phrase.
      else if (plainWords(stretch.heard.text).length > 1) return this.drop(stretch);
    } else if (
      stretch.length >= probeFrames &&
      quietFrames === 0 &&
      !invited &&
      stretch.ignored === undefined
    ) {
      stretch.ignored = !(await mayBeForUs(stretch.frames, ears, setting()));
    }
    const { heard } = stretch;
    if (!heard || quietFrames < framesIn(this.waitMsAfter(heard))) return;
    if (!this.isForUs(stretch, heard)) return this.drop(stretch);
    this.stretch = undefined;
    this.framesSinceTalk = Number.POSITIVE_INFINITY;
    this.invitedFor = 0;
    if (heard.text === "") on.wake();
    else on.said(heard);
  }

  private isForUs({ invited, midTalk }: Stretch, { woke, text, unsure, understanding }: Utterance): boolean {
    if (text === "") return woke && (invited || !(unsure || midTalk));
    // A cough comes out as a word or two, and should not use up the chance to answer.
    const isNoise =
      unsure && !understanding && /^[a-z']+( [a-z']+)?\W*$/i.test(text) && yesOrNo(text) === undefined;
    if (invited && !woke && isNoise && !isStopPhrase(text)) return false;
    if (invited || (isEmergencyStop(text) && !unsure)) return true;
    // In the middle of other talk, the wake phrase may be just a word of it, and so may "stop".
    if (midTalk) return woke && understanding?.kind === "calls";
    return woke || (isStopPhrase(text) && !unsure);
  }

  private waitMsAfter(heard: Utterance): number {
    const { silenceMs, pauseMs, setting } = this.options;
    const { text, understanding, woke } = heard;
    const { site, question } = setting();
    const isAnswer = question && question.kind !== "which" && /^\W*[a-z]+\W*$/i.test(text);
    if (text === "" || isAnswer || isStopPhrase(text) || !(woke || this.stretch?.invited)) return silenceMs;
    if (!understanding) return pauseMs;
    // "Run the pump" may yet be followed by "for two minutes".
    const startsUntimedRun = (understanding.kind === "calls" ? understanding.calls : []).some(
      ({ tool, input }) => {
        const command = tool === "set" ? setInput.safeParse(input).data : undefined;
        const device = command && site.device(command.device);
        if (!device || command.for !== undefined) return false;
        const runs = ["switch", "valve", "fan"].includes(device.kind) || device.safety.maxOnMs !== undefined;
        return runs && isActive(device, command.set as State) !== false;
      },
    );
    return startsUntimedRun ? Math.max(pauseMs, silenceMs) : silenceMs;
  }

  /** Nothing that overlaps Bridle's own voice is obeyed, but for a stop. */
  private async followOverlap(stretch: Stretch, own: string): Promise<void> {
    const { ears, on } = this.options;
    const isOver = stretch.quietFrames >= breathFrames;
    if (!isOver && stretch.length % overlap.everyFrames !== 0) return;
    stretch.frames = stretch.frames.slice(-overlap.windowFrames);
    if (isOver) this.drop(stretch);
    const speech = speechOnly(stretch.frames);
    const [best] = speech.length > 0 ? await ears.transcribe(speech, emergencyPhrases, "quick") : [];
    const interruption = best && interruptionIn(best.text, own);
    if (interruption === "emergency" || (interruption === "alone" && isOver)) {
      stretch.frames = [];
      on.said({ text: interruption === "alone" ? "stop" : "emergency stop", unsure: false });
    } else if (interruption) on.hush();
  }

  private drop({ quietFrames }: Stretch): void {
    this.stretch = undefined;
    this.framesSinceTalk = quietFrames;
  }
}
