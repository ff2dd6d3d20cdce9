/**
 * Turns the microphone's stream into things said to Bridle. It counts time in frames of sound, so it behaves
 * the same when it lags or runs ahead. Speech that is not for Bridle is dropped, and never leaves this class.
 */
import type { State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import { isEmergencyStop, yesOrNo } from "../language/index.js";
import { setInput } from "../tools/calls.js";
import { meanSquare } from "./audio/sound.js";
import { type Frame, framesIn, marginFrames, speechChance, speechOnly } from "./recognition/frames.js";
import { emergencyPhrases, interruptionIn } from "./recognition/interruption.js";
import type { Transcript } from "./recognition/judge.js";
import {
  isStopPhrase,
  mayBeForUs,
  recognise,
  type SpeechContext,
  type Utterance,
} from "./recognition/recognise.js";
import type { Recogniser } from "./recognition/recogniser.js";
import { plainWords } from "./recognition/words.js";

export interface ListenerOptions {
  recogniser: Recogniser;
  context(): SpeechContext;
  /** The quiet that ends a command. */
  silenceMs: number;
  /** The quiet that ends a command which may go on. */
  pauseMs: number;
  on: {
    /** The wake phrase was said by itself. */
    wake(): void;
    /** Speech has paused. Unless more follows, `said` or `wake` comes next with this transcript. */
    nearlySaid(heard: Transcript): void;
    said(heard: Transcript, span: SpeechSpan): void;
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
  /** What Bridle's other speakers were saying. */
  elsewhere?: string;
  /** When it came in, on the monotonic clock. */
  atMs: number;
}

/** When and how loudly something was said, by which one sentence is known at several microphones. */
export interface SpeechSpan {
  startMs: number;
  endMs: number;
  /** The mean square of the speech. */
  power: number;
  /** What Bridle's other speakers said during it. */
  saidElsewhere: string;
}

interface Segment {
  frames: MicrophoneFrame[];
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
const breathFrames = marginFrames.after + 1;
const invitationFrames = framesIn(8_000);
/** Talk that has gone on this long is checked for the wake phrase, and dropped if it has none. */
const probeFrames = framesIn(2_500);
const commandFramesMax = framesIn(20_000);
const overlap = { everyFrames: framesIn(500), windowFrames: framesIn(2_500) };

export class Listener {
  private segment: Segment | undefined;
  private leadIn: MicrophoneFrame[] = [];
  private invitedFor = 0;
  private framesSinceTalk = Number.POSITIVE_INFINITY;

  constructor(private readonly options: ListenerOptions) {}

  /** True during speech, when frames should be pushed without delay. */
  get isBusy(): boolean {
    return this.segment !== undefined;
  }

  get isInvited(): boolean {
    return this.invitedFor > 0;
  }

  /** The speech that it is in the middle of, if that may be for Bridle. */
  get pendingSpeech(): SpeechSpan | undefined {
    const { segment } = this;
    return segment && !segment.ignored && !segment.own ? spanOf(segment.frames) : undefined;
  }

  /** What is said next needs no wake phrase. */
  listen(): void {
    this.invitedFor = invitationFrames;
    if (this.segment && !this.segment.midTalk && this.segment.length < probeFrames)
      this.segment.invited = true;
  }

  /** After a gap in the sound, when a command may have lost its start or its end. */
  reset(): void {
    this.segment = undefined;
    this.leadIn = [];
    this.invitedFor = 0;
    this.framesSinceTalk = 0;
  }

  /** One frame at a time: wait for each before giving the next. */
  async push(given: MicrophoneFrame): Promise<void> {
    const { own } = given;
    // Without the speech model, Bridle's own tone would be taken for speech.
    const frame = own === "" && !this.options.recogniser.hasSpeechModel ? { ...given, speech: 0 } : given;
    const segment = this.segment ?? this.begin(frame, own);
    if (!segment) return;
    const needed = segment.quietFrames < breathFrames ? speechChance.holds : speechChance.starts;
    segment.quietFrames = frame.speech >= needed ? 0 : segment.quietFrames + 1;
    segment.length++;
    if (own && !segment.own?.includes(own)) segment.own = `${segment.own ?? ""} ${own}`;
    if (!segment.ignored || segment.own) segment.frames.push(frame);
    await (segment.own ? this.followOverlap(segment, segment.own) : this.follow(segment));
  }

  private begin(frame: MicrophoneFrame, own: string | undefined): Segment | undefined {
    if (frame.speech >= speechChance.starts) {
      const midTalk = this.framesSinceTalk < framesIn(this.options.silenceMs);
      this.segment = {
        frames: this.leadIn,
        length: 0,
        quietFrames: 0,
        invited: this.invitedFor > 0,
        midTalk,
      };
      this.leadIn = [];
      return this.segment;
    }
    this.leadIn = own ? [] : [...this.leadIn.slice(-marginFrames.before - 2), frame];
    this.framesSinceTalk++;
    if (this.invitedFor > 0 && !own && --this.invitedFor === 0) this.options.on.gaveUp();
    return undefined;
  }

  private async follow(segment: Segment): Promise<void> {
    const { recogniser, context, on } = this.options;
    if (segment.quietFrames === 0 && segment.heard?.text === "" && this.isForUs(segment, segment.heard)) {
      // Speech that resumes after a lone wake phrase is transcribed by itself, so that the phrase cannot be lost.
      segment.frames = segment.frames.slice(-breathFrames);
      segment.invited = true;
      this.invitedFor = invitationFrames;
    }
    const { quietFrames, invited } = segment;
    if (segment.ignored) return quietFrames < breathFrames ? undefined : this.drop(segment);
    if (segment.length > commandFramesMax) {
      Object.assign(segment, { ignored: true, frames: [] });
      this.invitedFor = 0;
      return on.tooLong();
    }
    if (quietFrames === 0) segment.heard = undefined;
    if (quietFrames === breathFrames) {
      segment.heard = await recognise(segment.frames, recogniser, context(), invited);
      if (this.isForUs(segment, segment.heard)) on.nearlySaid(segment.heard);
      // A lone word may be the first half of the wake phrase.
      else if (plainWords(segment.heard.text).length > 1) return this.drop(segment);
    } else if (
      segment.length >= probeFrames &&
      quietFrames === 0 &&
      !invited &&
      segment.ignored === undefined
    ) {
      segment.ignored = !(await mayBeForUs(segment.frames, recogniser, context()));
    }
    const { heard } = segment;
    if (!heard || quietFrames < framesIn(this.waitMsAfter(heard))) return;
    if (!this.isForUs(segment, heard)) return this.drop(segment);
    this.segment = undefined;
    this.framesSinceTalk = Number.POSITIVE_INFINITY;
    this.invitedFor = 0;
    if (heard.text === "") on.wake();
    else on.said(heard, spanOf(segment.frames));
  }

  private isForUs({ invited, midTalk }: Segment, { woke, text, unsure, understanding }: Utterance): boolean {
    if (text === "") return woke && (invited || !(unsure || midTalk));
    // A cough comes out as a word or two, and should not use up the chance to answer.
    const isNoise =
      unsure && !understanding && /^[a-z']+( [a-z']+)?\W*$/i.test(text) && yesOrNo(text) === undefined;
    if (invited && !woke && isNoise && !isStopPhrase(text)) return false;
    if (invited || (isEmergencyStop(text) && !unsure)) return true;
    // In the middle of other talk, only the wake phrase followed by a command counts.
    if (midTalk) return woke && understanding?.kind === "calls";
    return woke || (isStopPhrase(text) && !unsure);
  }

  private waitMsAfter(heard: Utterance): number {
    const { silenceMs, pauseMs, context } = this.options;
    const { text, understanding, woke } = heard;
    const { site, question } = context();
    const isAnswer = question && question.kind !== "which" && /^\W*[a-z]+\W*$/i.test(text);
    if (text === "" || isAnswer || isStopPhrase(text) || !(woke || this.segment?.invited)) return silenceMs;
    if (!understanding) return pauseMs;
    // A start with no duration waits longer, since the duration may still follow.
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
  private async followOverlap(segment: Segment, own: string): Promise<void> {
    const { recogniser, on } = this.options;
    const isOver = segment.quietFrames >= breathFrames;
    if (!isOver && segment.length % overlap.everyFrames !== 0) return;
    segment.frames = segment.frames.slice(-overlap.windowFrames);
    if (isOver) this.drop(segment);
    const speech = speechOnly(segment.frames);
    const [best] = speech.length > 0 ? await recogniser.transcribe(speech, emergencyPhrases, "quick") : [];
    const interruption = best && interruptionIn(best.text, own);
    if (interruption === "emergency" || (interruption === "alone" && isOver)) {
      const span = spanOf(segment.frames.splice(0));
      on.said({ text: interruption === "alone" ? "stop" : "emergency stop", unsure: false }, span);
    } else if (interruption) on.hush();
  }

  private drop({ quietFrames }: Segment): void {
    this.segment = undefined;
    this.framesSinceTalk = quietFrames;
  }
}

function spanOf(frames: readonly MicrophoneFrame[]): SpeechSpan {
  const spoken = frames.filter(({ speech }) => speech >= speechChance.holds);
  return {
    startMs: spoken[0]?.atMs ?? 0,
    endMs: spoken.at(-1)?.atMs ?? 0,
    power: spoken.reduce((sum, { samples }) => sum + meanSquare(samples), 0) / Math.max(spoken.length, 1),
    saidElsewhere: [...new Set(spoken.flatMap(({ elsewhere }) => elsewhere || []))].join(" "),
  };
}
