/** Decides which microphone answers, when several can hear one person, or Bridle's own voice from another room. */
import { setTimeout as sleep } from "node:timers/promises";
import { secondMs } from "../core/duration.js";
import type { SpeechSpan } from "./listener.js";
import type { Transcript } from "./recognition/judge.js";
import { isStopPhrase } from "./recognition/recognise.js";
import { keysOf, plainWords, soundOf, unlikeness } from "./recognition/words.js";

export interface Contender {
  /** The speech that it is in the middle of, if that may be for Bridle. */
  readonly pendingSpeech: SpeechSpan | undefined;
}

interface Claim extends Transcript {
  by: Contender;
  span: SpeechSpan;
  hasWon?: true;
  yieldedTo?: Claim;
}

/** The longest that a microphone waits for a louder one to finish. */
const waitMaxMs = 3 * secondMs;
const pollMs = 25;
/** How far apart two microphones may put one moment. */
const skewMs = 700;
/** A satellite's own wake word is not in the sound that it sends. */
const wakeWordMs = secondMs;
/** Sound that Wi-Fi held up arrives this late at most, and is then known by its words. */
const lateMaxMs = 3 * secondMs;
const claimKeptMs = 30 * secondMs;
const unlikenessMax = { alike: 0.2, sameTiming: 0.5 };

export class Arbiter {
  private readonly contenders: Contender[] = [];
  private claims: Claim[] = [];
  private stopCount = 0;

  add(contender: Contender): void {
    this.contenders.push(contender);
  }

  /** What `by` should act on. Undefined if a louder or earlier microphone has the same sentence, or it was Bridle's own. */
  async decide(by: Contender, heard: Transcript, span: SpeechSpan): Promise<Transcript | undefined> {
    if (span.saidElsewhere && isPartOf(heard.text, span.saidElsewhere)) return undefined;
    // A stop never waits, and each room stops what was started there.
    if (isStopPhrase(heard.text)) {
      this.stopCount++;
      return heard;
    }
    const { stopCount } = this;
    const claim: Claim = { ...heard, by, span, unsure: heard.unsure || span.saidElsewhere !== "" };
    this.claims = [...this.claims.filter((other) => span.endMs - other.span.endMs < claimKeptMs), claim];
    const isAwaited = (other: Contender) => other !== by && mayBeLouderCopy(other.pendingSpeech, span);
    for (let waitedMs = 0; waitedMs < waitMaxMs && this.contenders.some(isAwaited); waitedMs += pollMs)
      await sleep(pollMs);

    claim.yieldedTo = this.claims
      .filter((other) => other.by !== by && isSameSentence(other, claim))
      .map(leaderOf)
      .find((rival) => rival !== claim && (rival.hasWon || rival.span.power > span.power));
    if (claim.yieldedTo) return undefined;
    claim.hasWon = true;
    return this.stopCount === stopCount ? { ...heard, unsure: claim.unsure } : undefined;
  }
}

function leaderOf(claim: Claim): Claim {
  return claim.yieldedTo ? leaderOf(claim.yieldedTo) : claim;
}

function mayBeLouderCopy(other: SpeechSpan | undefined, span: SpeechSpan): boolean {
  return (
    other !== undefined &&
    other.power > span.power &&
    Math.abs(other.startMs - span.startMs) < skewMs + wakeWordMs
  );
}

/** Speech at the same time is one sentence, unless both microphones are sure of clearly different words. */
function isSameSentence(a: Claim, b: Claim): boolean {
  const gapMs = Math.max(a.span.startMs, b.span.startMs) - Math.min(a.span.endMs, b.span.endMs);
  const [first, second] = [keysOf(a.text), keysOf(b.text)];
  if (gapMs > 0) return gapMs < lateMaxMs && first.join() === second.join();
  const sharesAnEdge =
    Math.abs(a.span.startMs - b.span.startMs) < skewMs || Math.abs(a.span.endMs - b.span.endMs) < skewMs;
  const [shorter = "", longer = ""] = [soundOf(first), soundOf(second)].sort((x, y) => x.length - y.length);
  return (
    a.unsure ||
    b.unsure ||
    longer.includes(shorter) ||
    unlikeness(shorter, longer) <= (sharesAnEdge ? unlikenessMax.sameTiming : unlikenessMax.alike)
  );
}

function isPartOf(heard: string, spoken: string): boolean {
  const sounds = plainWords(spoken).map((word) => soundOf([word]));
  return plainWords(heard).every((word) => sounds.includes(soundOf([word])));
}
