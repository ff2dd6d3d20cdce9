/** A request to be told when a test holds reads much like the question whether it holds now. */
import { spansOf } from "../lexicon.js";
import { type Clause, has, type Request, spansIn, subjectRoles, testRoles } from "../request.js";
import type { Word } from "../words.js";

/** `warn` can only be about the future, and `tell` may be about either. */
export function askedToTell(words: readonly Word[]): string | undefined {
  return spansOf(words, "telling")[0]?.meaning;
}

/** The same test, as a request to be told when it holds. Any other request is left as it is. */
export function asWarning(request: Request): Request {
  const [clause, second] = request;
  if (second || clause?.kind !== "check" || !has(clause, ...testRoles)) return request;
  const subjects = spansIn(clause, "target").map(({ text }) => ({ role: "when" as const, text }));
  const others = clause.spans.filter(({ role }) => role !== "target");
  const warning: Clause = { kind: "tell", spans: [...subjects, ...others] };
  return has(warning, ...subjectRoles) ? [warning] : request;
}
