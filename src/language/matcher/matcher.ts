/** Understands plain speech without a model. It answers only when it accounts for every word. */
import type { Action, Verb } from "../action.js";
import { marked } from "../checks/reading.js";
import { mentions, phraseAt, phrasesAt, skip } from "../lexicon/lexicon.js";
import { wordingFor } from "../replies/wording.js";
import type { Hearing } from "../resolver/hearing.js";
import { resolve } from "../resolver/resolve.js";
import type { Understanding } from "../understanding.js";
import { isChinese, toWords, type Word } from "../words.js";
import { parseCommands } from "./commands.js";
import { parseQuestion, parseScheduleRequest } from "./questions.js";

const wordsMax = 120;
const parsesMax = 8;

export function match(hearing: Hearing): Understanding | undefined {
  const { words, utterance } = hearing;
  if (words.length === 0 || words.length > wordsMax) return undefined;
  const whole = wholeUtterance(hearing);
  if (whole === "none") return { kind: "nothing", text: wordingFor(utterance).dismissed };
  const request = whole ? { verb: whole as Verb, target: "", when: [] } : parseScheduleRequest(hearing);
  if (request) return resolve([request], hearing);
  if (isSecondThought(hearing)) return undefined;
  return (isInquiring(hearing) ? undefined : matchCommand(hearing)) ?? matchQuestion(hearing);
}

function wholeUtterance({ words }: Hearing): string | undefined {
  for (const start of [0, skip(words, 0, "filler", "opener")]) {
    const phrase = phrasesAt(words, start).find(
      ({ role, end }) => role === "utterance" && skip(words, end, "filler") === words.length,
    );
    if (phrase) return phrase.meaning;
  }
  return undefined;
}

/** "Open the hatch, actually the door" is no list. */
function isSecondThought(hearing: Hearing): boolean {
  const { words } = hearing;
  const first = skip(words, 0, "filler", "opener", "correction");
  return marked(hearing, "correction").some(
    ({ start }) =>
      start > first && !/^(and|then)$/.test(words[start - 1]?.key ?? "") && words[start]?.key !== "wait",
  );
}

/** "Porch light on?" asks, and "turn the porch light on?" does not. */
function isInquiring({ words, utterance }: Hearing): boolean {
  if (!/[?？]\s*$/.test(utterance)) return false;
  const start = skip(words, 0, "filler");
  const isPolite = words.some((word, at) => phraseAt(words, at, "opener") || /^(please|请)$/.test(word.key));
  const isNounFirst =
    !isChinese(utterance) && phraseAt(words, start, "sort") && !phraseAt(words, start + 1, "determiner");
  return (
    !isPolite && (!phraseAt(words, start, "verb", "turn", "wish", "likewise", "and") || Boolean(isNounFirst))
  );
}

function matchCommand(hearing: Hearing): Understanding | undefined {
  let likeliest: Understanding | undefined;
  let tried = 0;
  parseCommands(hearing, (actions) => {
    const understanding = resolve(actions, hearing);
    const isSettled = understanding.kind === "calls";
    if (isSettled || (tried === 0 && isWorthSaying(understanding, actions, hearing)))
      likeliest = understanding;
    // Another parse may find a device that the first did not, but must not talk its way round a doubt.
    return isSettled || understanding.kind === "question" || ++tried >= parsesMax;
  });
  return likeliest;
}

/** A refusal or a question needs a clear noun behind it. Anything vaguer may be a wish, which the model reads better. */
function isWorthSaying(
  understanding: Understanding,
  actions: Action[],
  { words, utterance, catalogue }: Hearing,
): boolean {
  if (understanding.kind === "question" || isChinese(utterance)) return true;
  const isClear = ({ target }: Action) => {
    const said = toWords(target);
    const isName = (word: Word, at: number) =>
      word.number !== undefined || catalogue.labels.at(said, at).length > 0;
    return said.length === 0 || mentions(said, "sort", "thing", "room", "pronoun") || said.some(isName);
  };
  return (
    actions.every(isClear) &&
    !words.some(
      ({ pause }, at) => pause && skip(words, 0, "filler") < at && skip(words, at, "filler") < words.length,
    )
  );
}

function matchQuestion(hearing: Hearing): Understanding | undefined {
  const action = parseQuestion(hearing);
  const understanding = action && resolve([action], hearing);
  return understanding?.kind === "calls" || isChinese(hearing.utterance) ? understanding : undefined;
}
