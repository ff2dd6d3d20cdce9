import { z } from "zod";
import type { Redact } from "../core/redact.js";
import { effectOf, type Language, locales, type Say, sayIn } from "../language/index.js";
import { keywords } from "../language/search-words.js";
import { defineTool, type ToolOutput } from "../tools/tool.js";
import type { Memory, User } from "./memory.js";
import { clip } from "./words.js";

type Answer = ToolOutput & { notes?: string[] };

const listedMax = 10;
const words = z.string().max(2_000);
const locale = z.enum(locales).default("en");
const input = z.strictObject({
  op: z.enum(["remember", "forget"]),
  said: words,
  which: z.enum(["all", "last"]).optional(),
  locale,
});

const quoted = (notes: string[], say: Say, lengthMax = 500) =>
  notes.map((note) => say("quoted", clip(note, lengthMax))).join("; ");

async function recall(memory: Memory, user: User, about: string, say: Say): Promise<Answer> {
  if (keywords(about).length === 0) {
    const notes = memory.list(user).reverse();
    const key = notes.length === 0 ? "noNotes" : notes.length > listedMax ? "latestNotes" : "notes";
    return { summary: say(key, notes.length, quoted(notes.slice(0, listedMax), say, 180), listedMax), notes };
  }
  const notes = (await memory.recall(user, about)).map(({ text }) => text);
  return { summary: say(notes.length > 0 ? "notesSay" : "noSuchNote", quoted(notes, say)), notes };
}

async function forget(
  memory: Memory,
  user: User,
  { said, which }: z.output<typeof input>,
  confirmed: boolean,
  say: Say,
): Promise<Answer> {
  if (which === "all" && keywords(said).length === 0) {
    const all = say("noteCount", memory.list(user).length);
    if (!confirmed) return { status: "needs_input", summary: say("shallForgetAll", all) };
    memory.forget(user);
    return { summary: say("forgotten", all) };
  }
  const { texts, exact } =
    which === "last"
      ? { texts: memory.list(user).slice(-1), exact: true }
      : await memory.candidates(user, said);
  if (texts.length === 0) return { summary: say("nothingForgotten") };
  const named = `${texts.length > 1 ? `${say("noteCount", texts.length)}: ` : ""}${quoted(texts.slice(0, 3), say)}${texts.length > 3 ? "…" : ""}`;
  if (!confirmed && !(exact && texts.length === 1))
    return { status: "needs_input", summary: say("shallForget", named) };
  memory.forget(user, texts);
  return { summary: say("forgotten", named) };
}

export function memoryTools(memory: Memory, { redact, language }: { redact: Redact; language: Language }) {
  const output = z.custom<Answer>();
  return [
    defineTool({
      name: "remember",
      description: {
        purpose: "Keeps or forgets one of the caller's notes.",
        when: "The person asks for a fact to be kept, or dropped.",
        whenNot: "For something to be done later: use automate.",
        example: { op: "remember", said: "the hose is in the loft" },
      },
      input,
      output,
      effect: "act",
      right: "read",
      timeoutMs: "none",
      async run(call, context): Promise<Answer> {
        const [user, say] = [memory.userOf(context), sayIn(call.locale)];
        if (call.op === "forget") return forget(memory, user, call, context.confirmed ?? false, say);
        const note = redact(call.said);
        if (keywords(note).length === 0) return { status: "refused", summary: say("whatToKeep") };
        // A command is refused as a note, or the person would think that it will be carried out.
        const understood = await language.match(note, {});
        const isJob =
          understood?.kind === "calls" &&
          effectOf(understood) &&
          understood.calls.some(({ tool }) => tool === "set");
        return isJob
          ? { status: "refused", summary: say("noteIsJob") }
          : { summary: say(memory.remember(user, note) ? "noted" : "alreadyNoted", note) };
      },
    }),
    defineTool({
      name: "recall",
      description: {
        purpose: "Searches the caller's notes. With no words, lists them.",
        when: "The answer may be something that the person once said.",
        whenNot: "For a device's readings: use read or history.",
        example: { about: "the hose" },
      },
      input: z.strictObject({ about: words.default(""), locale }),
      output,
      effect: "read",
      timeoutMs: "none",
      run: (call, context) => recall(memory, memory.userOf(context), call.about, sayIn(call.locale)),
    }),
  ];
}
