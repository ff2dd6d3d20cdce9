/**
 * The one condition language, for interlocks, approval thresholds, rules and waits:
 *
 *     tank > 10 and (valve is open or not heater.on)
 */
import { parseDurationMs } from "../core/duration.js";
import { BridleError } from "../core/errors.js";
import { parseDecimal } from "../core/schemas.js";

/** What a field holds, and what a condition compares it with. */
export type Value = boolean | number | string;

export type Operator = "<" | "<=" | ">" | ">=" | "==" | "!=";

export interface Comparison {
  kind: "compare";
  /** `device` or `device.field`. */
  subject: string;
  operator: Operator;
  value: Value;
}

export type Expression =
  Comparison | { kind: "not"; operand: Expression } | { kind: "and" | "or"; operands: Expression[] };

export interface Condition {
  source: string;
  expression: Expression;
}

const conditionLengthMax = 500;

const operators = new Map<string, Operator>([
  ...(["<", "<=", ">", ">=", "==", "!="] as const).map((operator) => [operator, operator] as const),
  ["=", "=="],
  ["is", "=="],
  ["above", ">"],
  ["below", "<"],
]);
const synonyms = new Map([
  ["&&", "and"],
  ["||", "or"],
  ["!", "not"],
]);
const tokenPattern = /"[^"]*"|'[^']*'|[<>=!]=|&&|\|\||[()<>=!]|[^\s()<>=!&|"']+|\S/gu;
const subjectPattern = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u;

/** Throws a `bad_input` error that says what was expected. */
export function parseCondition(source: string): Condition {
  if (source.length > conditionLengthMax) {
    throw new BridleError("bad_input", `a condition may be at most ${conditionLengthMax} characters long`);
  }
  const tokens = source.match(tokenPattern) ?? [];
  let position = 0;
  const peek = () => {
    const token = tokens[position]?.toLowerCase() ?? "";
    return synonyms.get(token) ?? token;
  };
  const take = (word: string) => peek() === word && ++position > 0;
  const fail = (expected: string): never => {
    const found = tokens[position] === undefined ? "the end" : `"${tokens[position]}"`;
    throw new BridleError("bad_input", `expected ${expected} but found ${found}; write it like "tank > 10"`);
  };

  const joined = (kind: "and" | "or", operand: () => Expression): Expression => {
    const first = operand();
    const operands = [first];
    while (take(kind)) operands.push(operand());
    return operands.length === 1 ? first : { kind, operands };
  };
  const either = () => joined("or", () => joined("and", single));
  const single = (): Expression => {
    if (take("not")) return { kind: "not", operand: single() };
    if (!take("(")) return comparison();
    const inner = either();
    return take(")") ? inner : fail('")"');
  };
  const comparison = (): Comparison => {
    const subject = tokens[position] ?? "";
    if (!subjectPattern.test(subject) || ["and", "or"].includes(peek())) fail("a device id");
    position++;
    const saidIs = take("is");
    const saidNot = saidIs && take("not");
    const operator = saidNot ? "!=" : operators.get(peek());
    if (operator && !saidNot) position++;
    if (!operator && !saidIs) return { kind: "compare", subject, operator: "==", value: true };
    const word = tokens[position] ?? "";
    // Only a run's length is a time. Of a device, `2m` would be metres and `500w` watts.
    const value =
      (subject === "for" ? parseDurationMs(word) : undefined) ??
      literal(word) ??
      fail(/^[-+]?[\d.]+[\p{L}°]/u.test(word) ? "a number with no unit" : "a number or a word");
    if (operator && /[<>]/.test(operator) && typeof value !== "number") fail("a number");
    position++;
    return { kind: "compare", subject, operator: operator ?? "==", value };
  };

  const expression = either();
  if (position < tokens.length) fail('"and", "or" or the end');
  return { source: source.trim(), expression };
}

function literal(token: string): Value | undefined {
  if (/^(".*"|'.*')$/s.test(token)) return token.slice(1, -1);
  const number = parseDecimal(token.replace(/%$/, ""));
  if (number !== undefined) return number;
  if (/^(true|false)$/i.test(token)) return token.toLowerCase() === "true";
  return /^\p{L}[\p{L}\p{N}_-]*$/u.test(token) ? token : undefined;
}

/** Undefined stands for "cannot tell", and `not` does not turn it into true. */
export type Truth = boolean | undefined;

export function evaluate(expression: Expression, test: (comparison: Comparison) => Truth): Truth {
  if (expression.kind === "compare") return test(expression);
  if (expression.kind === "not") {
    const truth = evaluate(expression.operand, test);
    return truth === undefined ? undefined : !truth;
  }
  const truths = expression.operands.map((operand) => evaluate(operand, test));
  const decisive = expression.kind === "or";
  if (truths.includes(decisive)) return decisive;
  return truths.includes(undefined) ? undefined : !decisive;
}

export function comparisonsOf(expression: Expression): Comparison[] {
  if (expression.kind === "compare") return [expression];
  return expression.kind === "not"
    ? comparisonsOf(expression.operand)
    : expression.operands.flatMap(comparisonsOf);
}

const truthWords = new Map<string, boolean>([
  ...["on", "yes", "open", "locked", "wet", "detected"].map((word) => [word, true] as const),
  ...["off", "no", "closed", "unlocked", "dry", "clear"].map((word) => [word, false] as const),
]);

/** Words such as `on` and `closed` test a flag, or whether a number is zero. Other mixed types cannot tell. */
export function compare({ operator, value }: Comparison, actual: Value | undefined): Truth {
  if (actual === undefined) return undefined;
  if (typeof actual === "number" && typeof value === "number") {
    const difference = actual - value;
    const truths = { "<": difference < 0, "<=": difference <= 0, ">": difference > 0, ">=": difference >= 0 };
    if (operator !== "==" && operator !== "!=") return truths[operator];
    return (difference === 0) === (operator === "==");
  }
  if (operator !== "==" && operator !== "!=") return undefined;
  if (typeof actual === "string") {
    if (typeof value !== "string") return undefined;
    return (actual.toLowerCase() === value.toLowerCase()) === (operator === "==");
  }
  const wanted = typeof value === "string" ? truthWords.get(value.toLowerCase()) : value;
  if (typeof wanted !== "boolean" && wanted !== 0 && wanted !== 1) return undefined;
  return (Boolean(actual) === Boolean(wanted)) === (operator === "==");
}
