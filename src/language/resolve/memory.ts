/** Clauses about notes and taught phrases. */
import { skip } from "../lexicon.js";
import { namesIn } from "../read/exact.js";
import { type Clause, has, isOneOf, said, spansIn } from "../request.js";
import { decline, type SentenceContext } from "./context.js";
import { findRules } from "./find-rules.js";
import type { Restated } from "./follow-ups.js";
import { type Outcome, oneCall } from "./questions.js";

type MemoryKind = "remember" | "recall" | "forget" | "teach" | "unlearn" | "phrases";

export function resolveMemory(
  kind: MemoryKind,
  clause: Clause,
  context: SentenceContext,
): Outcome | Restated {
  const { say, utterance } = context;
  const { locale } = say;
  const words = said(clause, "say") || said(clause, "target");
  switch (kind) {
    case "remember":
      return oneCall("remember", { op: kind, said: noteIn(clause, context) || words || utterance, locale });
    case "recall": {
      // An article alone is a subject cut short, and no wish to hear every note.
      const subject = context.catalogue.wordsOf(words);
      const isCutShort = subject.length > 0 && skip(subject, 0, "determiner") === subject.length;
      return isCutShort && !utterance.replace(/\W+$/, "").endsWith(words)
        ? decline(say("unclear"))
        : oneCall("recall", { about: words, locale });
    }
    case "forget":
      if (has(clause, "target") && findRules(clause, context).rules.length > 0)
        return { request: [{ kind: "cancel", spans: spansIn(clause, "target") }] };
      if (isOneOf(["all", "last"], clause.figure))
        return oneCall("remember", { op: kind, said: words, locale, which: clause.figure });
      if (!words && !noteInFocus(context)) return { request: [{ kind: "cancel", spans: [] }] };
      return oneCall("remember", { op: kind, said: words || noteInFocus(context), locale });
    case "teach":
      return spansIn(clause, "say").length === 1 && spansIn(clause, "means").length === 1
        ? oneCall("learn", { op: "teach", ...phraseTaught(clause, context), locale })
        : decline(say("unclear"));
    case "unlearn":
      return words ? oneCall("learn", { op: "delete", said: words, locale }) : decline(say("unclear"));
    case "phrases":
      return oneCall("learn", { op: "list", locale });
  }
}

function noteIn(clause: Clause, { catalogue }: SentenceContext): string {
  const note = said(clause, "say");
  const words = catalogue.wordsOf(note);
  return skip(words, 0, "noteLead") > 0 ? note.slice(words[1]?.start) : note;
}

/** The note that the last turn kept, if it did. */
export function noteInFocus(context: SentenceContext): string | undefined {
  const [last] = context.scene.focus?.request ?? [];
  return last?.kind === "remember" ? noteIn(last, context) : undefined;
}

/** In "call the bilge pump Old Faithful", the new name begins where the device's own ends. */
function phraseTaught(clause: Clause, { catalogue }: SentenceContext): { said: string; means: string } {
  const [phrase, means] = [said(clause, "say"), said(clause, "means")];
  const words = catalogue.wordsOf(means);
  const [name] = namesIn(words, catalogue);
  const isRenaming = clause.spans[0]?.role === "means" && name?.start === skip(words, 0, "determiner");
  const cut = isRenaming ? words[name.end]?.start : undefined;
  return cut
    ? { said: `${means.slice(cut)} ${phrase}`, means: means.slice(0, cut).trim() }
    : { said: phrase, means };
}
