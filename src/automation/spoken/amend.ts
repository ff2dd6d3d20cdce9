/** "Make that seven": a change to the rule that was just read back, set up or asked about. */
import { formatDuration } from "../../core/duration.js";
import { parseQuantity } from "../../language/values.js";
import type { Timing } from "../../language/when/times.js";
import { readTimes } from "../../language/when/when.js";
import { toWords } from "../../language/words.js";
import type { Rule } from "./plan.js";

/** Undefined if it is not clear which part the words replace. */
export function amend(rules: Rule[], said: string): Rule[] | undefined {
  const [rule, ...others] = rules;
  if (!rule || others.length > 0) return undefined;
  const { when, commands } = rule;
  const [condition, ...more] = when.conditions;
  const timing = readTimes(said);
  const { number, unit } = parseQuantity(toWords(said));
  if (
    condition &&
    when.times.length === 0 &&
    number !== undefined &&
    (!unit || unit === "percent" || unit === "degrees")
  ) {
    const [, test] = /^(\S+ [<>]=?) -?[\d.]+$/.exec(condition.source) ?? [];
    const hasOwnNumber = commands.some(({ set }) =>
      Object.values(set).some((value) => typeof value === "number" && value % 100 !== 0),
    );
    if (!test || more.length > 0 || hasOwnNumber) return undefined;
    return [{ commands, when: { ...when, conditions: [{ ...condition, source: `${test} ${number}` }] } }];
  }
  const half = /^(?:in the )?(?:(am|morning)|pm|afternoon|evening)$/.exec(said);
  if (half && when.times.length > 0) {
    const times = when.times.map((time) =>
      "sun" in time ? time : { ...time, hour: (time.hour % 12) + (half[1] ? 0 : 12), isExact: true },
    );
    return [{ commands, when: { ...when, times, parts: [] } }];
  }
  if (!timing) return undefined;
  const { durationMs, times, parts, ...rest } = timing;
  const isTimed = when.durationMs !== undefined || commands.some((command) => command.for);
  if (durationMs !== undefined && times.length + Object.keys(rest).length === 0 && !/^for\b/.test(said)) {
    const lengths = (["delayMs", "everyMs"] as const).filter((key) => when[key] !== undefined);
    const [key] = lengths;
    if (lengths.length + Number(isTimed) !== 1) return undefined;
    if (key) return [{ commands, when: { ...when, [key]: durationMs } }];
  }
  if (number !== undefined && !unit && when.times.length === 0 && /^\S+$/.test(said)) {
    // A bare number counts in the unit that was said before.
    const unitSaid = /^\S+ (\w+)$/.exec(formatDuration(when.delayMs ?? when.everyMs ?? 0))?.[1];
    if (when.delayMs ?? when.everyMs) return unitSaid ? amend(rules, `${number} ${unitSaid}`) : undefined;
  }
  const replaced: Partial<Timing> = {
    ...(times.length > 0 && { times, delayMs: undefined }),
    ...(parts.length > 0 && { parts }),
    ...((rest.day || rest.weekdays) && { day: undefined, weekdays: undefined }),
    ...(rest.delayMs !== undefined && { times: [], parts: [], day: undefined }),
    ...(rest.from && rest.until && { parts }),
    ...rest,
  };
  const timed =
    durationMs === undefined ? commands : commands.map((command) => ({ ...command, for: durationMs }));
  return [{ commands: timed, when: { ...when, ...replaced } }];
}
