/** Words that name only some of a schedule's times or days, as "the afternoon one" may. The rest must stay as it is. */
import { isDeepStrictEqual } from "node:util";
import type { Automation } from "../../automation/automation.js";
import { type Definition, isOneOff, type Source } from "../../automation/definition.js";
import { formatTimeOfDay, type TimeOfDay } from "../../automation/time-of-day.js";
import { dayMs } from "../../core/duration.js";
import { mentions, phraseAt, spansOf } from "../lexicon.js";
import { dayKeys } from "../read/times.js";
import { type Clause, has, type Request, type Role, said } from "../request.js";
import { textOf } from "../words.js";
import { attempt, decline, type SentenceContext } from "./context.js";
import { isItsTime } from "./find-rules.js";
import { timingOf } from "./lengths.js";
import { manageCall, rulesOf } from "./managing.js";
import { nowLocal } from "./moments.js";
import type { Outcome } from "./questions.js";
import { parseTarget } from "./target.js";

/** Each is there only if some were named and some were not. */
interface Part {
  times?: TimeOfDay[];
  days?: number[];
}

const everyDay = [...dayKeys.keys()];
const written = (times: TimeOfDay[]) => times.map(formatTimeOfDay);
const asAt = (times: unknown[]) => (times.length === 1 ? times[0] : times);

function partOf(definition: Definition, clause: Clause, roles: Role[], { catalogue }: SentenceContext): Part {
  const { at = [], between, days = everyDay, date } = definition;
  const terms = roles
    .flatMap((role) => parseTarget(said(clause, role), catalogue).mentions)
    .flatMap((mention) => mention.terms)
    .filter((term) => catalogue.lookUp([term]).length === 0);
  const named = <T>(all: T[], only: (each: T) => Parameters<typeof isItsTime>[1]) => {
    const picked = terms
      .map(({ words }) => all.filter((each) => isItsTime(words, only(each))))
      .filter(({ length }) => length < all.length)
      .flat();
    const some = all.filter((each) => picked.includes(each));
    return some.length > 0 && some.length < all.length ? some : undefined;
  };
  // "The second one" and "the later one" count along its times.
  const [counted] = terms.flatMap(({ words }) => {
    const isLater = phraseAt(words, 0, "time")?.meaning === "thereafter";
    const place = isLater ? at.length : Number(phraseAt(words, 0, "ordinal")?.meaning);
    return at.length > 1 ? (at[place - 1] ?? []) : [];
  });
  return {
    times: named(at, (time) => ({ at: [time], days })) ?? (counted && [counted]),
    days: date === undefined ? named([...days], (day) => ({ at, between, days: [day] })) : undefined,
  };
}

const skipOn = (text: string, clause: Clause): Clause => ({
  ...clause,
  kind: "skip",
  spans: [{ role: "at", text }, ...clause.spans],
});

/** The word for a single day that stands in the target: "tomorrow's run", "the pump on Sunday". */
function dayIn(clause: Clause, { catalogue }: SentenceContext): string | undefined {
  const words = catalogue.wordsOf(said(clause, "target"));
  const days = spansOf(words, "time").filter(
    ({ meaning, start, end }) =>
      /^d\d/.test(meaning) ||
      (/^w\d$/.test(meaning) && !words[end - 1]?.plural && mentions(words.slice(0, start).slice(-1), "to")),
  );
  return days.map(({ start, end }) => textOf(words.slice(start, end))).join(" and ") || undefined;
}

/** Cancels or skips a part, and declines what would touch the rest too. Undefined if the clause is about the whole. */
export function managePart(
  clause: Clause,
  context: SentenceContext,
): Outcome | { request: Request } | undefined {
  const { kind } = clause;
  if (kind !== "cancel" && kind !== "skip" && kind !== "suspend") return undefined;
  const { rules, devices } = rulesOf(clause, context);
  const day =
    kind === "cancel" && !rules.every(({ definition }) => isOneOff(definition)) && dayIn(clause, context);
  if (day) return { request: [skipOn(day, clause)] };
  const timing = attempt(() => timingOf(clause, context));
  const isForGood = kind === "cancel" && (timing?.repeats || !(timing?.days.length || timing?.weekdays));
  const parts = rules.map(({ definition }) => {
    const part = partOf(definition, clause, ["target", "at"], context);
    // The days of a skip are when it applies.
    return isForGood || !has(clause, "at") ? part : { times: part.times };
  });
  if (parts.every(({ times, days }) => !times && !days)) return undefined;
  const [rule, second] = rules as [Automation, Automation?];
  const { times, days } = parts[0] as Part;
  const unsure = () => decline(context.say("whatToChange"));
  if (!isForGood && days && !times && !has(clause, "for", "until"))
    return { request: [skipOn(days.map((each) => dayKeys[each]).join(" and "), clause)] };
  if (second || (times && days) || has(clause, "for", "until")) return unsure();
  const { at = [], days: ownDays = everyDay } = rule.definition;
  if (!isForGood) {
    const dayNames = timing?.days ?? [];
    const isToday = !timing?.weekdays && dayNames.every((day) => "inDays" in day && day.inDays === 0);
    const waitMs = ({ offsetMs }: TimeOfDay) => (offsetMs - (nowLocal(context) % dayMs) + dayMs) % dayMs;
    const [next] = at.toSorted((a, b) => waitMs(a) - waitMs(b));
    const isNext = isToday && isDeepStrictEqual(times, [next]);
    return isNext && kind !== "suspend" ? manageCall("skip", rules, context, { devices }) : unsure();
  }
  if (devices) return unsure();
  const change = times
    ? { at: asAt(written(at.filter((time) => !times.includes(time)))) }
    : { days: ownDays.filter((day) => !days?.includes(day)).map((day) => dayKeys[day]) };
  return manageCall("edit", rules, context, { change });
}

/** Changes definitions by `edit`. Of a part, only the time of day can be changed. */
export function editPart(
  rules: Automation[],
  sources: Source[],
  clause: Clause,
  edit: (sources: Source[]) => Source[],
  context: SentenceContext,
): Source[] {
  const parts = rules.map(({ definition }) => partOf(definition, clause, ["target"], context));
  if (parts.every(({ times, days }) => !times && !days)) return edit(sources);
  const { times, days } = parts[0] as Part;
  if (!times || days || rules.length > 1) decline(context.say("whatToChange"));
  const { at: _, ...rest } = sources[0] as Source;
  const { at, ...edited } = edit([{ ...rest, at: asAt(written(times)) }])[0] as Source;
  if (!isDeepStrictEqual(edited, rest)) decline(context.say("whatToChange"));
  const kept = written((rules[0]?.definition.at ?? []).filter((time) => !times.includes(time)));
  return [{ ...rest, at: asAt([...new Set([...kept, at].flat())].sort()) }];
}
