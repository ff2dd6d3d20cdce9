/** Finishes a command once the speaker has said which device. */
import { skip } from "../lexicon/lexicon.js";
import { yesOrNo } from "../phrases.js";
import { wordingFor } from "../replies/wording.js";
import type { Clarification, Understanding } from "../understanding.js";
import { textOf, toWords } from "../words.js";
import { type Entry, Fit, fitOf } from "./entry.js";
import { find } from "./find.js";
import type { Hearing } from "./hearing.js";
import { resolve } from "./resolve.js";
import { type Mention, parseTarget } from "./target.js";

const ordinals: Record<string, number> = {
  first: 0,
  former: 0,
  second: 1,
  third: 2,
  fourth: 3,
  last: -1,
  latter: -1,
};
const lead = /^(?:(?:i )?(?:mean|meant|said|want)|it is|no|yes|yeah|sorry|only)\b ?|^(?:是|我是说|我说的是)/;

export function answerQuestion(question: Clarification, reply: Hearing): Understanding | undefined {
  const { catalogue, scene } = reply;
  const candidates = question.candidates.flatMap((id) => catalogue.entries.get(id) ?? []);
  const agreed = yesOrNo(reply.utterance);
  if (agreed === false || /^(?:neither|none)\b[a-z ]{0,12}\W*$|^都不是/i.test(reply.utterance.trim())) {
    return { kind: "nothing", text: wordingFor(reply.utterance).dismissed };
  }
  const picked = agreed ? (candidates.length === 1 ? candidates : undefined) : pick(candidates, reply);
  if (!picked) return undefined;
  const { utterance, actions, about = "" } = question;
  const chosen = { ...question.chosen, [about]: picked.map(({ device }) => device.id) };
  return resolve(actions, {
    utterance,
    words: catalogue.speller.respell(toWords(utterance)),
    scene,
    catalogue,
    chosen,
  });
}

function pick(candidates: Entry[], { words, catalogue }: Hearing): Entry[] | undefined {
  const kept = words.filter(
    (_, at) => at >= skip(words, 0, "filler") && skip(words, at, "filler") < words.length,
  );
  const { mentions, exceptions } = parseTarget(textOf(kept).replace(lead, ""), catalogue);
  const pickOne = (mention: Mention): Entry[] | undefined => {
    const terms = mention.terms.filter(({ role }) => role !== "weak");
    if (terms.length === 0) return mention.all && candidates.length > 0 ? candidates : undefined;
    if (candidates.length > 0 && !candidates.some((entry) => terms.every((term) => fitOf(entry, term)))) {
      const place = terms.length === 1 ? ordinals[terms[0]?.words[0]?.key ?? ""] : undefined;
      const entry = typeof place === "number" ? candidates.at(place) : undefined;
      return entry && [entry];
    }
    const suits = (entry: Entry) =>
      candidates.length === 0 || candidates.includes(entry) ? Fit.strict : Fit.none;
    const finding = find(
      { ...mention, literal: false },
      { catalogue, recent: [], suits, likely: [], reading: false },
    );
    return finding.kind === "found" ? finding.entries : undefined;
  };
  const picks = mentions.map(pickOne);
  return exceptions.length === 0 && picks.every(Boolean)
    ? picks.flatMap((entries) => entries ?? [])
    : undefined;
}
