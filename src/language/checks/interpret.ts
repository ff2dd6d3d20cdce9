/** What a model proposed, checked by code against the utterance and then resolved. */
import { type Action, isCommandVerb } from "../action.js";
import { wordingFor } from "../replies/wording.js";
import type { Hearing } from "../resolver/hearing.js";
import { resolve } from "../resolver/resolve.js";
import { parseTarget } from "../resolver/target.js";
import type { Understanding } from "../understanding.js";
import { textOf } from "../words.js";
import { checkFidelity, inventedWord } from "./fidelity.js";
import { checkSecondPass, offerShortlist, reconsiderPlea, reconsiderWish } from "./second-pass.js";
import { withPronoun } from "./slips.js";
import {
  forbidsItsOwnOrder,
  isBareName,
  isNegated,
  isOtherVerb,
  isRetracted,
  isReversed,
  isTorn,
  isUnreal,
  negatedNames,
} from "./stance.js";

const wordsMax = 200;

export function interpret(proposed: Action[], hearing: Hearing, shortlist?: string[]): Understanding {
  const wording = wordingFor(hearing.utterance);
  const mismatch = (problem: string): Understanding => ({ kind: "mismatch", problem, text: wording.unclear });
  const unmeant: Understanding = { kind: "nothing", text: wording.leftAlone };
  if (hearing.words.length > wordsMax && proposed.length > 0)
    return { kind: "declined", text: wording.tooMuch };
  if (proposed.length === 0) return (shortlist ? undefined : reconsiderPlea(hearing)) ?? resolve([], hearing);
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
  if ((isTorn(hearing) || forbidsItsOwnOrder(hearing)) && proposed.every(({ when }) => when.length === 0)) {
    return { kind: "declined", text: wording.contradictory };
  }
  // After a command, a name alone may mean "that one too".
  if (!hearing.scene.focus && proposed.every((action) => isBareName(action, hearing))) {
    return { kind: "declined", text: wording.unclear };
  }
  const meant = proposed.filter((action) => !isCommandVerb(action.verb) || !isNegated(action, hearing));
  if (meant.length === 0) return unmeant;
  const reversed = meant.find((action) => isReversed(action, hearing));
  if (reversed) return mismatch(`"${reversed.verb}" is the opposite of what was said`);
  const checked = checkFidelity(meant, hearing);
  if ("problem" in checked) return mismatch(checked.problem);

  const understanding = resolve(
    checked.actions.map((action) => withPronoun(action, hearing)),
    hearing,
  );
  if (understanding.kind === "declined" && !shortlist) {
    const offer = offerShortlist(understanding, checked.actions, hearing);
    const stray = offer.shortlist
      ? undefined
      : checked.actions.find((action) => isOtherVerb(action, hearing));
    return stray
      ? { kind: "mismatch", problem: `"${stray.verb}" is not the verb that was said`, text: offer.text }
      : offer;
  }
  if (understanding.kind === "question" && !shortlist) {
    return (
      reconsiderWish({ actions: checked.actions, devices: understanding.question.candidates }, hearing) ??
      understanding
    );
  }
  if (understanding.kind !== "calls") return understanding;
  const excluded = excludedName(understanding.devices, hearing);
  if (excluded) return mismatch(`the speaker ruled out "${excluded}"`);
  return shortlist
    ? checkSecondPass(understanding, shortlist, hearing)
    : (reconsiderWish(understanding, hearing) ?? understanding);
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
