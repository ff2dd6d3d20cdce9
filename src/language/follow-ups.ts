/** Turns that do the last one again, at another time or to another device. */
import type { State } from "../devices/device.js";
import { isCommandVerb } from "./action.js";
import { match } from "./matcher/matcher.js";
import type { Hearing } from "./resolver/hearing.js";
import { resolve } from "./resolver/resolve.js";
import { withUnits } from "./resolver/sequence.js";
import { plainDurationMs } from "./timing.js";
import type { Understanding } from "./understanding.js";
import { readTimes } from "./when/when.js";
import { textOf, toWords } from "./words.js";

const lead = "(?:(?:ok|okay|right|and|now|so|well|please|just|can you|could you|go on|good|great|thanks) )*";
const again = new RegExp(
  `^${lead}(?:(?:(?:try|do|run)(?: it| that| the same)? |(?:the )?same(?: thing)? )?(?:again|once more|one more(?: time)?)` +
    "|retry|repeat(?: that| it)?|try(?: it)? now|(?:give it |have )?another (?:go|round|one|try)|(?:do )?(?:the )?same(?: thing)?(?= (?:tomorrow|at|in|every) )|do (?:that|it)(?= (?:tomorrow|at|in|every) ))" +
    "(?: now| please)*(?: (?:but |only |just |this time )*(?<when>.+?))?(?: this time| please| too| as well)?$",
);
const more = /^(?:(?<first>another .+?)|(?<second>.+? more \w+)|(?<third>.+?) (?:more|longer))(?: please)?$/;
const slip =
  "no|nope|oops|whoops|sorry|wait|actually|argh|oh|not that one|wrong (?:one|\\w+)|my (?:mistake|bad)|i meant?|make that";
const other = new RegExp(`^(?:(?:${slip}) )+(?<meant>.+?)(?: not .+| instead| please| sorry)?$`);

const overshot =
  /^(?:(?:no|oh|whoa|ok|okay|hmm|now|that is|it is|a bit|way) )*(?:too (?:much|far|bright|dim|dark|loud|quiet|fast|slow|high|low)|not (?:that|so) much)(?<rest>| .*(?:up|down|back|less|er)(?: a \w+)?)$/;

const enough = new RegExp(
  `^${lead}(?:(?:that|it) (?:will do|should do(?: it)?|is (?:long )?enough|is plenty)|enough|(?:it|that|they) (?:is|are) (?:too )?\\w+ (?:stop|enough)|(?:stop|end|cut|finish) (?:it|that|them) (?:early|short|there))(?: now| thanks| please)*$`,
);
const briefly =
  /^(?:(?:in fact|actually|no|oh|sorry|wait|but|just|only|(?:make|do) (?:it|that)) )*(?<length>for .+?)(?: only| though| please)?$/;
const further = new RegExp(
  `^${lead}(?:(?:a|tiny|little|bit|touch|tad|some|even|slightly) )*(?<way>more|further|less)(?: please| than that)?$`,
);

export function matchFollowUp(hearing: Hearing): Understanding | undefined {
  const { focus } = hearing.scene;
  if (!focus?.actions.length || !focus.actions.every(({ verb }) => isCommandVerb(verb))) return undefined;
  if (hearing.words.length > 20) return undefined;
  const said = textOf(hearing.words);
  const repeat = again.exec(said);
  if (repeat) return repeated(repeat.groups?.when, hearing);
  const longer = Object.values(more.exec(said)?.groups ?? {}).find(Boolean);
  if (longer && plainDurationMs(longer) && focus.actions.every(({ when }) => when.every(plainDurationMs)))
    return repeated(longer, hearing);
  const length = briefly.exec(said)?.groups?.length;
  const isAtOnce = focus.actions.every(({ when }) => when.length === 0);
  if (length && isAtOnce && plainDurationMs(length)) return repeated(length, hearing);
  const step = further.exec(said)?.groups?.way;
  const followed = enough.test(said) ? ended(hearing) : step && stepped(step === "less", hearing);
  if (followed) return followed;
  const rest = overshot.exec(said)?.groups?.rest;
  if (rest !== undefined) return easedBack(rest.trim(), hearing);
  const meant = other.exec(said)?.groups?.meant;
  return meant === undefined ? undefined : redirected(meant, hearing);
}

/** A new length replaces the old one. Any other time is added to it. */
function repeated(said: string | undefined, hearing: Hearing): Understanding | undefined {
  // "Again for five" counts in the unit of the last length.
  const [, phrase] = withUnits([hearing.scene.focus?.actions.at(-1)?.when ?? [], said ? [said] : []]).map(
    ([first]) => first,
  );
  const timing = phrase === undefined ? undefined : readTimes(phrase);
  if (phrase !== undefined && !timing) return undefined;
  const actions = (hearing.scene.focus?.actions ?? []).map((action) => {
    const kept = action.when.filter(
      (earlier) => timing?.durationMs === undefined && plainDurationMs(earlier),
    );
    return phrase === undefined ? action : { ...action, when: [...kept, phrase] };
  });
  return asCalls(resolve(actions, hearing));
}

function asCalls(understanding: Understanding | undefined): Understanding | undefined {
  return understanding?.kind === "calls" ? understanding : undefined;
}

function ended(hearing: Hearing): Understanding | undefined {
  const isStart = hearing.scene.focus?.actions.every(
    ({ verb, when }) => /^(on|open)$/.test(verb) && when.every(plainDurationMs),
  );
  return isStart ? asCalls(match({ ...hearing, words: toWords("stop them") })) : undefined;
}

/** After a setting, more is up. If that setting was itself a step down, it could be either. */
function stepped(isLess: boolean, hearing: Hearing): Understanding | undefined {
  const { actions: [last, second] = [], undo = [] } = hearing.scene.focus ?? {};
  if (!last || second || last.when.length > 0 || !/^(set|open|close|up|down)$/.test(last.verb))
    return undefined;
  if (!isLess && /^(up|down)$/.test(last.verb)) return undefined;
  const wasLowered = undo.some(({ input: { device, set } }) =>
    Object.entries(set as State).some(
      ([field, earlier]) =>
        typeof earlier === "number" && earlier > Number(hearing.catalogue.site.state(String(device))[field]),
    ),
  );
  if (last.verb === "set" && wasLowered && !isLess)
    return { kind: "declined", text: 'Say "up a bit" or "down a bit".' };
  const verb = /^(close|down)$/.test(last.verb) === isLess ? "up" : "down";
  return asCalls(resolve([{ ...last, verb, value: undefined }], { ...hearing, words: toWords("a bit") }));
}

/** "Too much" takes back a little of the last step. */
function easedBack(rest: string, hearing: Hearing): Understanding | undefined {
  const [last, second] = hearing.scene.focus?.actions ?? [];
  const words = toWords(rest.replace(/\bback\b/, "") || "a bit");
  const direct = /\b(?:up|down)\b|er\b/.test(rest) ? match({ ...hearing, words }) : undefined;
  if (direct || second || (last?.verb !== "up" && last?.verb !== "down")) return asCalls(direct);
  const verb = last.verb === "up" ? "down" : "up";
  const understanding = resolve([{ ...last, verb, value: undefined }], {
    ...hearing,
    words: toWords("a bit"),
  });
  return understanding.kind === "calls" ? understanding : undefined;
}

/** "No, the south one" puts back what was just done, and does it to that one. */
function redirected(meant: string, hearing: Hearing): Understanding | undefined {
  const { actions: [last, second] = [], devices = [], undo = [] } = hearing.scene.focus ?? {};
  const understanding = match({ ...hearing, words: toWords(`what about ${meant}`) });
  if (second || understanding?.kind !== "calls") return undefined;
  const [action, further] = understanding.actions;
  // With a verb of its own it is a new command.
  const isNameAlone = !further && action?.verb === last?.verb && action?.target === meant;
  if (!isNameAlone || understanding.devices.some((id) => devices.includes(id))) return undefined;
  return { ...understanding, calls: [...undo, ...understanding.calls] };
}
