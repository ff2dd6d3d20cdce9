/**
 * A request as one line, which is how the llama.cpp model writes it and how logs show it:
 *
 *     on tomatoes ~ water @ for 20 seconds; open roof vent @ when the loft @ above 30
 */
import {
  type Clause,
  choiceOf,
  choicesIn,
  isOneOf,
  kinds,
  type Request,
  roles,
  type Span,
  said,
  without,
} from "../request.js";

export const marks = { choice: "~", value: "=", span: "@", next: ";" } as const;

export function formatRequest(request: Request): string {
  return request.map(formatClause).join(`${marks.next} `) || "none";
}

function formatClause(clause: Clause): string {
  const value = said(clause, "value");
  return [
    clause.kind,
    said(clause, "target"),
    ...choicesIn(clause).map((choice) => `${marks.choice} ${choice}`),
    value && `${marks.value} ${value}`,
    ...without(clause, "target", "value").spans.map(formatSpan),
  ]
    .filter(Boolean)
    .join(" ");
}

/** A span that opens with the name of its role does not say it twice. */
function formatSpan({ role, text }: Span): string {
  return `${marks.span} ${`${text} `.startsWith(`${role} `) ? text : `${role} ${text}`}`;
}

export type ParsedLine = { ok: true; request: Request } | { ok: false; problem: string };

const clausePattern = /^(\S+)([^~=@]*)((?:~[^~=@]+)*)(?:=([^~=@]+))?((?:@[^~=@]+)*)$/;
const partsOf = (text: string, mark: string) =>
  text
    .split(mark)
    .map((part) => part.trim())
    .filter(Boolean);

/** Takes any text and never throws. A problem is worded so that a model can correct it. */
export function parseLine(line: string): ParsedLine {
  const request: Request = [];
  for (const text of line.split(marks.next).map((each) => each.trim())) {
    const [, kind, target = "", chosen = "", value = "", rest = ""] = clausePattern.exec(text) ?? [];
    if (kind === undefined)
      return { ok: false, problem: `"${text}" is not KIND TARGET ~ CHOICE = VALUE @ ROLE WORDS` };
    if (!isOneOf(kinds, kind)) return { ok: false, problem: `"${kind}" is not one of ${kinds.join(", ")}` };
    const unknown = partsOf(chosen, marks.choice).find((word) => !choiceOf(word));
    if (unknown) return { ok: false, problem: `"${unknown}" is not a choice` };
    const spans: Span[] = [
      { role: "target" as const, text: target.trim() },
      { role: "value" as const, text: value.trim() },
    ].filter((span) => span.text);
    for (const span of partsOf(rest, marks.span)) {
      const [role, ...words] = span.split(" ");
      spans.push(isOneOf(roles, role) ? { role, text: words.join(" ") } : { role: "at", text: span });
    }
    request.push(Object.assign({ kind, spans }, ...partsOf(chosen, marks.choice).map(choiceOf)));
  }
  return { ok: true, request };
}
