/** Checks data against a schema, and says what was received and what would be right. */
import type { z } from "zod";
import { closestOf } from "./closest.js";
import { createRedactor } from "./redact.js";

export type Path = PropertyKey[];

export interface Problem {
  path: Path;
  message: string;
}

export type Checked<T> = { ok: true; value: T } | { ok: false; problems: Problem[] };

export const secretKey = /password|token|secret|^pin$|authorization|api.?key/i;
const typeInWords: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  object: "keys with values",
  record: "keys with values",
  array: "a list",
};

export function check<T>(schema: z.ZodType<T>, input: unknown, at: Path = []): Checked<T> {
  const result = schema.safeParse(input, { error: explain, reportInput: true });
  if (result.success) return { ok: true, value: result.data };
  return { ok: false, problems: result.error.issues.flatMap((issue) => toProblems(issue, at)) };
}

export function describeProblems(problems: Problem[]): string {
  return problems
    .slice(0, 10)
    .map(({ path, message }) => (path.length > 0 ? `${pathInWords(path)}: ${message}` : message))
    .join("; ");
}

export function pathInWords(path: Path): string {
  return path.map((key) => String(key).slice(0, 80)).join(".");
}

/** `did you mean "x"?`, or the whole list when nothing is near. */
export function suggest(word: string, known: readonly string[]): string {
  const near = closestOf(word, known);
  if (near) return `did you mean "${near}"?`;
  return known.length === 0 ? "none is expected here" : `expected one of: ${known.slice(0, 40).join(", ")}`;
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys") {
    const known = Object.keys((issue.inst as z.ZodObject | undefined)?.shape ?? {});
    return JSON.stringify(issue.keys.map((key) => `unknown key; ${suggest(key, known)}`));
  }
  if (issue.code === "invalid_value") return suggest(String(issue.input), issue.values.map(String));
  if (issue.code === "invalid_type") return `expected ${typeInWords[issue.expected] ?? issue.expected}`;
  return undefined;
}

function toProblems(issue: z.core.$ZodIssue, at: Path): Problem[] {
  const path = [...at, ...issue.path];
  if (issue.code === "unrecognized_keys") {
    const messages: string[] = issue.message.startsWith("[") ? JSON.parse(issue.message) : [];
    return issue.keys.map((key, index) => ({
      path: [...path, key],
      message: messages[index] ?? "unknown key",
    }));
  }
  if (issue.code === "invalid_key") return [{ path, message: issue.issues[0]?.message ?? issue.message }];
  const { input, message } = issue;
  if (input === undefined && issue.code !== "custom") return [{ path, message: `missing; ${message}` }];
  const isShown =
    typeof input !== "object" && input !== undefined && !path.some((key) => secretKey.test(String(key)));
  if (!isShown) return [{ path, message }];
  // Once it is cut short, an address no longer shows where its password ends.
  return [{ path, message: `got ${createRedactor([])(JSON.stringify(input)).slice(0, 80)}; ${message}` }];
}
