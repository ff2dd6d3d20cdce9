/** Finishes a request once the speaker has said which one, how long, or when. */

import { phraseAt, skip } from "../lexicon.js";
import { lengthIn } from "../read/durations.js";
import { yesOrNo } from "../read/phrases.js";
import { symbolsOf } from "../read/symbols.js";
import { quantitiesIn } from "../read/values.js";
import { type Clause, type Role, said, withSpans } from "../request.js";
import type { Clarification, Understanding } from "../understanding.js";
import { textOf, toWords, type Word } from "../words.js";
import type { SentenceContext } from "./context.js";
import { type Entry, Fit, fitOf } from "./entry.js";
import { find } from "./find.js";
import { findRules } from "./find-rules.js";
import { resolve } from "./resolve.js";
import { type Mention, parseTarget } from "./target.js";
import { withoutWeak } from "./terms.js";

const answerWordsMax = 12;

/** Undefined if the utterance is no answer to the question. */
export function answerQuestion(question: Clarification, reply: SentenceContext): Understanding | undefined {
  const { utterance, request, candidates, about = "", wants } = question;
  const agreed = yesOrNo(reply.utterance);
  if (agreed === false) return { kind: "nothing", text: reply.say("dismissed") };
  const all = toWords(reply.utterance, reply.catalogue.locale);
  const words = all.filter(
    (_, at) => at >= skip(all, 0, "filler", "answerLead") && skip(all, at, "filler") < all.length,
  );
  const context = { ...reply, utterance, chosen: question.chosen };
  if (words.length > answerWordsMax) return undefined;
  if (wants) {
    const clause = request[wants.index];
    const filled = clause && withAnswer(clause, wants.role, words, reply);
    return filled && resolve(request.with(wants.index, filled), context);
  }
  const picked = agreed ? (candidates.length === 1 ? candidates : undefined) : pick(candidates, words, reply);
  return picked && resolve(request, { ...context, chosen: { ...question.chosen, [about]: picked } });
}

/** It is an answer only if it holds nothing but the sort of thing that was asked for. */
function withAnswer(
  clause: Clause,
  role: Role,
  words: Word[],
  { catalogue, utterance }: SentenceContext,
): Clause | undefined {
  const text = textOf(words);
  const earlier = said(clause, role);
  const isTime = Boolean(symbolsOf(words));
  if (role === "say") return withSpans(clause, [{ role, text: utterance.replace(/[.!]+$/, "") }]);
  if (role === "value" || role === "above" || role === "below")
    return isTime || (words.length <= 3 && quantitiesIn(words).length > 0)
      ? withSpans(clause, [{ role, text }])
      : undefined;
  if (!isTime) return undefined;
  if (role === "at")
    return withSpans(clause, [{ role, text: clause.kind === "history" ? text : `${earlier} ${text}` }]);
  // A unit alone completes the bare number that was asked about.
  const length = lengthIn(toWords(earlier || said(clause, "value"), catalogue.locale));
  const isUnit =
    length && "bare" in length && words.every(({ number }) => number === undefined) && words.length === 1;
  const spans = clause.spans.filter((span) => clause.kind !== "change" || span.role !== "value");
  return withSpans({ ...clause, spans }, [{ role, text: isUnit ? `${length.bare} ${text}` : text }]);
}

function pick(ids: string[], words: Word[], context: SentenceContext): string[] | undefined {
  const { catalogue, automations } = context;
  const candidates = catalogue.entriesOf(ids);
  const { mentions, exceptions } = parseTarget(textOf(words), catalogue);
  const byPlace = ({ terms }: Mention) => {
    const place = terms.length === 1 ? Number(phraseAt(terms[0]?.words ?? [], 0, "ordinal")?.meaning) : 0;
    return place ? ids.at(place > 0 ? place - 1 : place) : undefined;
  };
  const pickOne = (said: Mention): string[] | undefined => {
    const mention = { ...said, terms: withoutWeak(said.terms) };
    const { terms } = mention;
    if (terms.length === 0) return mention.all && ids.length > 0 ? ids : undefined;
    const isFitting = (entry: Entry) => terms.every((term) => fitOf(entry, term));
    if (ids.length > 0 && !candidates.some(isFitting)) {
      const placed = byPlace(mention);
      const { rules, isUnnamed } = findRules(
        { kind: "list", spans: [{ role: "target", text: said.said }] },
        context,
        automations.inBatch(ids),
      );
      return placed
        ? [placed]
        : rules.length > 0 && rules.length < ids.length && !isUnnamed
          ? rules.map(({ id }) => id)
          : undefined;
    }
    const suits = (entry: Entry) => (ids.length === 0 || candidates.includes(entry) ? Fit.strict : Fit.none);
    const finding = find(
      { ...said, literal: false },
      { catalogue, recent: [], suits, likely: [], reading: false },
    );
    return finding.kind === "found" ? finding.entries.map(({ device }) => device.id) : undefined;
  };
  const picks = mentions.map(pickOne);
  return exceptions.length === 0 && picks.every(Boolean) ? picks.flatMap((each) => each ?? []) : undefined;
}
