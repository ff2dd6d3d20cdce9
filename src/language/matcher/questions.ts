/** Parses questions about state, and requests to list or cancel what is scheduled. */
import type { Action } from "../action.js";
import { mentions, phraseAt, phrasesAt, skip } from "../lexicon/lexicon.js";
import type { Role } from "../lexicon/roles.js";
import type { Hearing } from "../resolver/hearing.js";
import { nominalRoles } from "../resolver/terms.js";
import { isChinese, textOf, type Word } from "../words.js";
import { nounEndsAt } from "./readings.js";

const frameRoles: Role[] = ["askAbout", "ask", "state", "askFiller", "filler", "tag"];

export function parseQuestion(hearing: Hearing): Action | undefined {
  const { words, utterance, scene } = hearing;
  const start = skip(words, 0, "filler", "opener", "and", "likewise");
  // These ask for a definition or an opinion.
  if (/^(what is an? |do you (?!know))/.test(textOf(words.slice(start, start + 4)))) return undefined;
  const split = splitFrame(hearing, start);
  if (!split) return undefined;
  const { target, frame } = split;
  const isAsked = isChinese(utterance)
    ? frame.some(
        ({ role, meaning }) => role === "askAbout" || role === "tag" || (role === "ask" && meaning !== "all"),
      )
    : startsQuestion(words, start) || words.at(-1)?.key === "status" || /\bwhat\b/.test(utterance);
  if (!isAsked && !/[?？]\s*$/.test(utterance)) return undefined;
  const isSurvey =
    frame.some(({ role }) => role === "state") &&
    frame.some(({ meaning }) => /^(which|any|all)$/.test(meaning));
  const hasNoun = target.some(
    (_, at) => !phraseAt(target, at, "determiner", "preposition", "all", "pronoun"),
  );
  const isAboutFocus = scene.focus !== undefined && mentions(target, "pronoun");
  const asksProperty = frame.some(({ role }) => role === "askAbout");
  if (
    !hasNoun &&
    !isAboutFocus &&
    !asksProperty &&
    !isSurvey &&
    !(
      words[start]?.key === "what" &&
      frame.at(-1)?.role === "state" &&
      !/^(up|down)$/.test(words.at(-1)?.key ?? "")
    )
  )
    return undefined;
  return { verb: "read", target: textOf(target), when: [] };
}

function startsQuestion(words: readonly Word[], start: number): boolean {
  const phrase = phraseAt(words, skip(words, start, "askFiller"), "ask", "askAbout");
  return phrase !== undefined && phrase.meaning !== "all";
}

/** Parts the words that name devices from those that frame the question. Undefined if any word is neither. */
function splitFrame({ words, catalogue }: Hearing, start: number) {
  const target: Word[] = [];
  const frame: { role: Role; meaning: string }[] = [];
  for (let at = start; at < words.length; ) {
    const isNumber = words[at]?.number !== undefined;
    const noun = Math.max(0, ...nounEndsAt(words, at, catalogue));
    const framing = phrasesAt(words, at).find(({ role }) => frameRoles.includes(role));
    const link = phraseAt(words, at, ...nominalRoles)?.end ?? 0;
    const end = Math.max(noun, link, framing?.end ?? 0);
    if (end === 0 || (isNumber && end === at + 1 && words[at - 1] !== target.at(-1))) return undefined;
    // A word such as "left" or "top" is a name's only where a noun follows it.
    const isName =
      noun === end &&
      (end > at + 1 ||
        phraseAt(words, at, "sort") ||
        (end < words.length && startsNoun(words, end, catalogue)));
    const isLink =
      link === end &&
      noun < end &&
      phraseAt(words, at, "all", "here", "everywhere", "everything", "preposition");
    if (framing?.end === end && !isName) frame.push(framing);
    if (framing?.end !== end || isName || (isLink && framing.role !== "state"))
      target.push(...words.slice(at, end));
    at = end;
  }
  return { target, frame };
}

function startsNoun(words: readonly Word[], at: number, catalogue: Hearing["catalogue"]): boolean {
  return (
    !isChinese(words[at]?.key ?? "") &&
    nounEndsAt(words, at, catalogue).length > 0 &&
    !phraseAt(words, at, "storey", "state")
  );
}

/** "List my schedules", "delete the sauna rule". */
export function parseScheduleRequest(hearing: Hearing): Action | undefined {
  const { words } = hearing;
  const start = skip(words, 0, "filler", "opener");
  const at = words.findIndex((_, index) => phraseAt(words, index, "schedule"));
  if (at < start || skip(words, at, "schedule", "filler", "askFiller", "ask") < words.length)
    return undefined;
  const cancel = phraseAt(words, start, "cancel");
  const lead = cancel?.end ?? (words[start]?.key === "list" ? start + 1 : skip(words, start, "ask"));
  const about = words.slice(lead, at).filter((_, index) => !phraseAt(words, lead + index, "time"));
  if (lead === start || !splitFrame({ ...hearing, words: about }, 0)) return undefined;
  const named = words.slice(skip(words, lead, "determiner"), phraseAt(words, at, "schedule")?.end);
  return {
    verb: cancel ? "cancel" : "list",
    target: cancel || named.length > 1 ? textOf(named) : "",
    when: [],
  };
}
