/** When each command of a sentence is due, given the others: "then", "five minutes later", a time said once for all. */
import { isDeepStrictEqual } from "node:util";
import { dayMs } from "../../core/duration.js";
import { mentions, phraseAt, skip } from "../lexicon/lexicon.js";
import { durationAt, plainDurationMs } from "../timing.js";
import { keyOf, toWords, type Word } from "../words.js";
import type { Rule, Step } from "./schedule.js";

/** It counts from the step before, and not from now. */
const followsOn =
  /^(?:(?:and )?then )?(?:after|wait|give it|leave it)\b(?!.*\b(?:sun|dark|dusk|dawn))|\b(?:later|after that|afterwards)$/;
const ending = /\b(?:off|stop|close|shut|pause|rest|kill|cut)\b/;
const recurs = /\b(?:every|each|daily|nightly|hourly|if|when|whenever|while)\b/;
const seconds = (lengthMs: number) => `${lengthMs / 1_000} seconds`;

/** One rule for each step that is not said twice. Undefined if a step has two lengths, or a length of nothing. */
export function placeInTime(said: Step[], words: Word[]): Rule[] | undefined {
  const inSequence = mentions(words, "sequel");
  const phrases = withLastShared(
    said,
    withUnits(said.map(({ action }) => withHolds(withOffsets(action.when), words))),
    words,
  );
  // "For ten minutes, run this and open that" times both.
  const leadingMs =
    phrases[0]?.some(plainDurationMs) && !inSequence
      ? durationAt(words, skip(words, 0, "filler", "opener"))?.ms
      : undefined;
  const rules: Rule[] = [];
  let lasting: { ms: number; devices: string[] } | undefined;
  for (const [index, { action, commands, devices }] of said.entries()) {
    const own = withLifetime(
      index === 0 ? withWait(phrases[0] ?? [], action, words) : (phrases[index] ?? []),
    );
    const durations = own.flatMap((phrase) => plainDurationMs(phrase) ?? []);
    if (durations.length > 1 || durations[0] === 0) return undefined;
    const ms = durations[0] ?? (own.length === 0 ? leadingMs : undefined);
    let when = own.filter((phrase) => plainDurationMs(phrase) === undefined);
    const before = rules.at(-1);
    const ends = action.verb === "off" || action.verb === "close";
    const endsLast = lasting && ends && ms === undefined && isDeepStrictEqual(devices, lasting.devices);
    // "Run it for a minute, then turn it off" says the end twice.
    if (endsLast && when.length === 0 && startsRun(before)) continue;
    if (before && when.every((phrase) => followsOn.test(phrase) && hasLength(phrase))) {
      const waits = inSequence && lasting ? [`after ${seconds(lasting.ms)}`] : [];
      when = [...before.when, ...waits, ...when];
    }
    const timed = commands.map((command) =>
      ms === undefined ? command : { ...command, for: `${ms / 1_000}s` },
    );
    rules.push({ when, commands: timed });
    lasting = ms === undefined ? undefined : { ms, devices };
  }
  return rules;
}

function hasLength(phrase: string): boolean {
  const words = toWords(phrase);
  return (
    words.some((_, at) => durationAt(words, at)) &&
    !words.some((_, at) => phraseAt(words, at, "predicate", "state"))
  );
}

/** "Ten minutes" before "after it stops" is no length of a run. */
function withOffsets(phrases: string[]): string[] {
  const at = phrases.findIndex(
    (phrase, index) =>
      !/^for\b/.test(phrase) &&
      plainDurationMs(phrase) &&
      /^(?:after|before) /.test(phrases[index + 1] ?? ""),
  );
  return at < 0 ? phrases : phrases.toSpliced(at, 2, `${phrases[at]} ${phrases[at + 1]}`);
}

/** In "when it has been open for a minute", the minute belongs to the condition, whose reader knows the exceptions. */
function withHolds(phrases: string[], words: Word[]): string[] {
  const spoken = words.map(({ key, pause }) => (pause ? `, ${key}` : key)).join(" ");
  const at = phrases.findIndex((phrase, index) => {
    const next = phrases[index + 1] ?? "";
    const isLength = /^for (?!the next)/.test(next) && plainDurationMs(next);
    return (
      isLength &&
      phraseAt(toWords(phrase), 0, "condition") &&
      spoken.includes(keyOf(toWords(`${phrase} ${next}`)))
    );
  });
  return at < 0 ? phrases : phrases.toSpliced(at, 2, `${phrases[at]} ${phrases[at + 1]}`);
}

/** In "let it settle ten minutes, then start the pump", the minutes come before the pump. */
function withWait(phrases: string[], { verb, target }: Step["action"], words: Word[]): string[] {
  const thenAt = words.findIndex(({ key }) => key === "then");
  const [before, after] = [words.slice(0, thenAt), words.slice(thenAt + 1)].map(keyOf) as [string, string];
  const named = keyOf(toWords(target));
  const isNamedLater = named !== "" && !before.includes(named) && after.includes(named);
  const isEndedLater = (verb === "off" || verb === "close") && !ending.test(before) && ending.test(after);
  if (thenAt < 0 || !(isNamedLater || isEndedLater)) return phrases;
  return phrases.map((phrase) => {
    const lengthMs = plainDurationMs(phrase);
    const said = keyOf(toWords(phrase));
    return lengthMs && before.includes(said) && !after.includes(said) ? `after ${seconds(lengthMs)}` : phrase;
  });
}

/** In "this for ten minutes and that for five", the five are minutes. */
export function withUnits(phrases: string[][]): string[][] {
  let unit: string | undefined;
  let length: string | undefined;
  return phrases.map((own) =>
    own.map((phrase) => {
      const words = toWords(phrase);
      const isBare =
        words.length === 2 && /^(for|after)$/.test(words[0]?.key ?? "") && words[1]?.number !== undefined;
      if (/^for (?:the )?same(?: (?:time|length|amount|again|duration).*)?$|^for as long$/.test(phrase))
        return length ?? phrase;
      if (plainDurationMs(phrase)) length = phrase;
      if (hasLength(phrase)) unit = words.findLast((_, at) => phraseAt(words, at, "timeUnit"))?.text;
      return isBare && unit ? `${phrase} ${unit}` : phrase;
    }),
  );
}

/** In "stop this and close that if it leaks", the end of the sentence is about both. A delay may be about one. */
function withLastShared(steps: Step[], phrases: string[][], words: Word[]): string[][] {
  const isMoment = (phrase: string) => plainDurationMs(phrase) === undefined;
  const last = steps.at(-1);
  const shared = phrases.at(-1)?.filter(isMoment) ?? [];
  const earlier = steps.slice(0, -1);
  const sentence = keyOf(words.slice(0, words.findLastIndex((_, at) => !phraseAt(words, at, "filler")) + 1));
  const isShared =
    earlier.length > 0 &&
    shared.length > 0 &&
    phrases.at(-1)?.some((phrase) => sentence.endsWith(keyOf(toWords(phrase)))) &&
    !phrases.slice(0, -1).flat().some(isMoment) &&
    !shared.some((phrase) => followsOn.test(phrase) || /^(?:until|till|for)\b/.test(phrase)) &&
    !words.some(({ key }) => /^(now|but|immediately|first|away)$/.test(key)) &&
    (!mentions(words, "sequel") ||
      shared.some((phrase) => /\b(?:every|each|daily|whenever)\b/.test(phrase))) &&
    words.some(({ key }) => key === "and" || key === "then") &&
    earlier.every(({ devices }) => !devices.some((id) => last?.devices.includes(id))) &&
    (!/^in\b/.test(shared[0] ?? "") || earlier.every(({ action }) => action.verb === last?.action.verb));
  return isShared
    ? phrases.map((own, index) =>
        index === 0 ? [...own, ...shared] : own.filter((phrase) => !isMoment(phrase)),
      )
    : phrases;
}

/** In "for a minute every hour for the next two days", the days are how long it goes on repeating. */
function withLifetime(phrases: string[]): string[] {
  if (!phrases.some((phrase) => recurs.test(phrase))) return phrases;
  const lengthsMs = phrases.map((phrase) => plainDurationMs(phrase) ?? 0);
  const longestMs = Math.max(...lengthsMs);
  const at = lengthsMs.indexOf(longestMs);
  const isLifetime =
    longestMs >= dayMs ||
    lengthsMs.filter(Boolean).length > 1 ||
    (longestMs > 0 && /\bnext\b/.test(phrases[at] ?? ""));
  return isLifetime ? phrases.with(at, `lasting ${seconds(longestMs)}`) : phrases;
}

function startsRun(rule: Rule | undefined): boolean {
  const set = rule?.commands.at(-1)?.set ?? {};
  return set.on !== false && set.position !== 0;
}
