/** What a model proposed, checked by code against the utterance and then resolved. */
import { type Action, isCommandVerb } from "../action.js";
import { wordingFor } from "../replies/wording.js";
import type { Hearing } from "../resolver/hearing.js";
import { resolve } from "../resolver/resolve.js";
import { parseTarget } from "../resolver/target.js";
import type { Understanding } from "../understanding.js";
import { textOf } from "../words.js";
import { checkFidelity, inventedWord } from "./fidelity.js";
import { checkSecondPass, offerShortlist } from "./second-pass.js";
import { isNegated, isRetracted, isReversed, isTorn, isUnreal, negatedNames } from "./stance.js";

const wordsMax = 200;

export function interpret(proposed: Action[], hearing: Hearing, shortlist?: string[]): Understanding {
  const wording = wordingFor(hearing.utterance);
  const mismatch = (problem: string): Understanding => ({ kind: "mismatch", problem, text: wording.unclear });
  const unmeant: Understanding = { kind: "nothing", text: wording.leftAlone };
  if (proposed.length === 0) return resolve([], hearing);
  if (hearing.words.length > wordsMax) return { kind: "declined", text: wording.tooMuch };
  const invented = inventedWord(proposed, hearing, shortlist);
  if (invented) return mismatch(`"${invented}" was not said`);
  if (!proposed.some(({ verb }) => isCommandVerb(verb))) {
    const undoes = proposed.some(({ verb }) => verb === "undo" || verb === "cancel" || verb === "forget");
    const isForbidden = /\b(?:do not|don'?t|never) (?:undo|cancel|delete|remove|forget)\b/i.test(
      hearing.utterance.replace("’", "'"),
    );
    return undoes && isForbidden ? unmeant : resolve(proposed, hearing);
  }

  if (isRetracted(hearing) || isUnreal(hearing)) return unmeant;
  if (isTorn(hearing) && proposed.every(({ when }) => when.length === 0)) {
    return { kind: "declined", text: wording.contradictory };
  }
  const meant = proposed.filter((action) => !isCommandVerb(action.verb) || !isNegated(action, hearing));
  if (meant.length === 0) return unmeant;
  const reversed = meant.find((action) => isReversed(action, hearing));
  if (reversed) return mismatch(`"${reversed.verb}" is the opposite of what was said`);
  const checked = checkFidelity(meant, hearing);
  if ("problem" in checked) return mismatch(checked.problem);

  const understanding = resolve(checked.actions, hearing);
  if (understanding.kind === "declined" && !shortlist)
    return offerShortlist(understanding, checked.actions, hearing);
  if (understanding.kind !== "calls") return understanding;
  const excluded = excludedName(understanding.devices, hearing);
  if (excluded) return mismatch(`the speaker ruled out "${excluded}"`);
  return shortlist ? checkSecondPass(understanding, shortlist, hearing) : understanding;
}

/** A device that would move although the speaker said not that one. */
function excludedName(devices: string[], hearing: Hearing): string | undefined {
  const { words, catalogue } = hearing;
  return negatedNames(hearing)
    .map(({ start, end }) => textOf(words.slice(start, end)))
    .find((said) =>
      parseTarget(said, catalogue).mentions.some(({ terms }) => {
        const required = terms.filter(({ role }) => role !== "weak");
        const isDevice = required.some(
          (term) => term.role !== "property" && term.words[0]?.number === undefined,
        );
        return isDevice && catalogue.lookUp(required).some(({ device }) => devices.includes(device.id));
      }),
    );
}
