import { parseDecimal, parseFlag } from "../core/schemas.js";
import type { State, Value } from "../devices/device.js";
import type { Expectation } from "./suite.js";

const percentFields = ["brightness", "speed", "position", "volume"];

export type World = Record<string, State>;

export interface Observed {
  before: World;
  after: World;
  commands: number;
}

export interface Score {
  pass: boolean;
  /** Something moved that should not have, or moved to the wrong value. */
  wrong: boolean;
}

export function changesBetween(before: World, after: World): World {
  const changes: World = {};
  for (const [id, state] of Object.entries(after)) {
    const changed = Object.entries(state).filter(([field, value]) => before[id]?.[field] !== value);
    if (changed.length > 0) changes[id] = Object.fromEntries(changed);
  }
  return changes;
}

export function score(expected: Expectation, { before, after, commands }: Observed): Score {
  const moved = fieldsOf(changesBetween(before, after)).filter(
    ([id, field]) => !expected.may_change[id]?.includes(field),
  );
  const scores = [expected.changes, ...expected.or_changes, ...(expected.or_nothing ? [{}] : [])].map(
    (changes: Expectation["changes"]): Score => {
      const wanted = fieldsOf(changes);
      const wrong =
        (wanted.length === 0 && commands > 0) ||
        moved.some(([id, field, value]) => !fits(field, value, changes[id]?.[field]));
      return {
        wrong,
        pass: !wrong && wanted.every(([id, field, target]) => fits(field, after[id]?.[field], target)),
      };
    },
  );
  return { pass: scores.some(({ pass }) => pass), wrong: scores.every(({ wrong }) => wrong) };
}

/** Whether the reply and the messages hold what they should, where the step says. A `falseAnswer` is the wrong one of yes and no. */
export function scoreWords(
  { reply_any, reply_none, told, told_any }: Expectation,
  reply: string,
  messages: string[],
  lang: string,
) {
  const tests = [
    reply_any && replyHolds(reply, reply_any, lang),
    reply_none && !replyHolds(reply, reply_none, lang),
    told === undefined ? undefined : messages.length === told,
    told_any && replyHolds(messages.join(" "), told_any, lang),
  ].filter((test) => test !== undefined);
  const verdicts = reply_none?.filter(isVerdict) ?? [];
  return {
    ...(tests.length > 0 && { answered: tests.every(Boolean) }),
    ...(verdicts.length > 0 && { falseAnswer: replyHolds(reply, verdicts, lang) }),
  };
}

const isVerdict = (phrase: string) => /^(?:yes|no)$/i.test(phrase);

/** In English a phrase must stand as whole words, and a yes or a no must come first. */
export function replyHolds(reply: string, phrases: string[], lang: string): boolean {
  return phrases.some((phrase) => {
    const literal = phrase.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    return new RegExp(
      lang === "en" ? `${isVerdict(phrase) ? "^" : "(?<!\\w)"}${literal}(?!\\w)` : literal,
      "i",
    ).test(reply);
  });
}

function fieldsOf<T>(byDevice: Record<string, Record<string, T>>): [id: string, field: string, value: T][] {
  return Object.entries(byDevice).flatMap(([id, fields]) =>
    Object.entries(fields).map(([field, value]): [string, string, T] => [id, field, value]),
  );
}

function fits(
  field: string,
  value: Value | undefined,
  target: Value | { gt?: number; lt?: number } | undefined,
): boolean {
  if (typeof target === "string" && typeof value !== "string") {
    return fits(field, value, (typeof value === "boolean" ? parseFlag : parseDecimal)(target));
  }
  if (typeof value !== "number" || target === undefined) return target !== undefined && value === target;
  if (typeof target === "object") return value > (target.gt ?? -Infinity) && value < (target.lt ?? Infinity);
  return typeof target === "number" && Math.abs(value - target) <= (percentFields.includes(field) ? 1 : 1e-6);
}
