/** What a model proposed, checked by code against the utterance and then resolved. */
import { type Action, isCommandVerb } from "../action.js";
import { wordingFor } from "../replies/wording.js";
import type { Hearing } from "../resolver/hearing.js";
import { resolve } from "../resolver/resolve.js";
import { parseTarget } from "../resolver/target.js";
import type { Passes, Understanding } from "../understanding.js";
import { textOf } from "../words.js";
import { isOtherVerb, isReversed, worsensComplaint } from "./direction.js";
import { checkFidelity, inventedWord } from "./fidelity.js";
import { askFirst, isVerbDoubted } from "./guess.js";
import { lookAgain, settleAlone, weighChoice } from "./second-pass.js";
import { withDimness, withPronoun } from "./slips.js";
import {
  forbidsItsOwnOrder,
  isBareName,
  isNegated,
  isRetracted,
  isTorn,
  isUnreal,
  negatedNames,
} from "./stance.js";

const wordsMax = 200;

export function interpret(
  proposed: Action[],
  hearing: Hearing,
  { confidence = 1, choice }: Passes = {},
): Understanding {
  const wording = wordingFor(hearing.utterance);
  const checked = check(proposed, hearing);
  if (!Array.isArray(checked)) return checked;
  const understanding = resolve(checked, hearing);
  const excluded = understanding.kind === "calls" && excludedName(understanding.devices, hearing);
  if (excluded)
    return { kind: "mismatch", problem: `the speaker ruled out "${excluded}"`, text: wording.unclear };

  const isDoubted = isVerbDoubted(checked, confidence, hearing);
  const look = lookAgain(checked, understanding, isDoubted, hearing);
  if (!look) {
    if (understanding.kind === "calls" && isDoubted) {
      const [entry, other] = understanding.devices.map((id) => hearing.catalogue.entries.get(id));
      return entry && !other && checked[0]
        ? askFirst(checked[0], entry, hearing)
        : { kind: "declined", text: wording.unclear };
    }
    if (understanding.kind !== "declined") return understanding;
    const stray = checked.find((action) => isOtherVerb(action, hearing));
    const problem = `"${stray?.verb}" is not the verb that was said`;
    return stray ? { kind: "mismatch", problem, text: understanding.text } : understanding;
  }
  const settled = settleAlone(look, hearing);
  if (settled) return settled;
  const shortlist = look.candidates.map(({ label }) => label);
  if (!choice) {
    return {
      kind: "declined",
      text: "text" in understanding ? understanding.text : wording.unclear,
      shortlist,
    };
  }
  const actions = look.action ? choice.actions : check(choice.actions, hearing, shortlist);
  return Array.isArray(actions) ? weighChoice(look, { ...choice, actions }, hearing) : understanding;
}

/** The actions, mended, or else why they cannot stand. */
function check(proposed: Action[], hearing: Hearing, shortlist?: string[]): Action[] | Understanding {
  const wording = wordingFor(hearing.utterance);
  const mismatch = (problem: string): Understanding => ({ kind: "mismatch", problem, text: wording.unclear });
  const unmeant: Understanding = { kind: "nothing", text: wording.leftAlone };
  if (hearing.words.length > wordsMax)
    return proposed.length > 0 ? { kind: "declined", text: wording.tooMuch } : resolve([], hearing);
  if (proposed.length === 0) return proposed;
  const invented = inventedWord(proposed, hearing, shortlist);
  if (invented) return mismatch(`"${invented}" was not said`);
  if (!proposed.some(({ verb }) => isCommandVerb(verb))) {
    const undoes = proposed.some(({ verb }) => verb === "undo" || verb === "cancel" || verb === "forget");
    const isForbidden = /\b(?:do not|don'?t|never) (?:undo|cancel|delete|remove|forget)\b/i.test(
      hearing.utterance.replace("’", "'"),
    );
    return undoes && isForbidden ? unmeant : proposed;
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
  const reversed = meant.find((action) => isReversed(action, hearing) || worsensComplaint(action, hearing));
  if (reversed) return mismatch(`"${reversed.verb}" is the opposite of what was said`);
  const checked = checkFidelity(meant, hearing);
  if ("problem" in checked) return mismatch(checked.problem);
  return checked.actions.map((action) => withDimness(withPronoun(action, hearing), hearing));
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
