/** The lengths and times of a clause, or else a question about them. */
import { formatDuration, hourMs } from "../../core/duration.js";
import { lengthIn } from "../read/durations.js";
import { symbolsOf } from "../read/symbols.js";
import { emptyTiming, readTiming, type Timing } from "../read/times.js";
import { type Clause, type Request, type Span, spansIn } from "../request.js";
import { toWords } from "../words.js";
import { askFor, decline, type SentenceContext } from "./context.js";

/** A length as a definition writes it, with no rounding. */
export function formatLength(durationMs: number): string {
  return durationMs % 1_000 === 0 ? formatDuration(durationMs) : `${durationMs / 1_000}s`;
}

export const lengthSaid = (text: string, { catalogue }: SentenceContext) =>
  lengthIn(toWords(text, catalogue.locale));

/**
 * The unit that a bare number takes: of those in the request, or else in the one before, the one that makes it most like
 * the other lengths. There is none if a number that could well be minutes would make far more hours than were said.
 */
export function unitIn(request: Request, earlier: Request, context: SentenceContext): number | undefined {
  const lengthsIn = (clauses: Request) =>
    clauses
      .flatMap((clause) => spansIn(clause, "for", "gap", "held"))
      .flatMap(({ text }) => lengthSaid(text, context) ?? []);
  const own = lengthsIn(request);
  const known = (own.some((each) => "ms" in each) ? own : lengthsIn(earlier)).filter((each) => "ms" in each);
  if (known.length === 0) return undefined;
  const bare = own.flatMap((each) => ("bare" in each ? each.bare : []));
  const unlikeness = (unit: number) =>
    Math.min(...known.map(({ ms }) => Math.abs(Math.log(((bare[0] || 1) * unit) / ms))));
  const unitMs = known
    .map((each) => each.unitMs)
    .reduce((best, unit) => (unlikeness(unit) < unlikeness(best) ? unit : best));
  const longestMs = Math.max(...known.map(({ ms }) => ms));
  const isInDoubt = unitMs >= hourMs && bare.some((count) => count >= 5 && count * unitMs > 2 * longestMs);
  return isInDoubt ? undefined : unitMs;
}

export function lengthOf({ role, text }: Span, context: SentenceContext, unitMs?: number): number {
  const { say } = context;
  const length = lengthSaid(text, context);
  if (!length) return askFor(role, say("howLong"), context);
  const lengthMs =
    "ms" in length
      ? length.ms
      : unitMs
        ? length.bare * unitMs
        : askFor(role, say("whichUnit", length.bare), context);
  return lengthMs > 0 ? lengthMs : decline(say("contradictory"));
}

/** The symbols of a span. Its role stands for whatever word introduced it. */
export function timeSymbolsOf({ role, text }: Span, { catalogue }: SentenceContext): string | undefined {
  // A finish-by span may open with words that are no time, as in "so that it is done by six".
  const line = symbolsOf(toWords(text, catalogue.locale), role === "by");
  if (role === "by") return line?.replace(/^.*?(?:(?:at|before|until|to) )+/, "");
  return role === "until" ? line?.replace(/^(?:(?:until|to|before|at|and) )*/, "until ") : line;
}

export function timingOf(clause: Clause, context: SentenceContext): Timing {
  const spans = [...spansIn(clause, "at", "by"), ...spansIn(clause, "until")];
  const lines = spans.map(
    (span) => timeSymbolsOf(span, context) ?? decline(context.say("inexact", span.text)),
  );
  // Each span is read by itself, unless one was cut in two.
  const apart = lines.reduce<Timing | undefined>(
    (timing, line) => timing && readTiming(line, timing),
    emptyTiming(),
  );
  return (
    apart ??
    readTiming(lines.join("")) ??
    decline(context.say("inexact", spans.map(({ text }) => text).join(" ")))
  );
}
