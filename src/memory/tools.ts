import { z } from "zod";
import type { Redact } from "../core/redact.js";
import { isCommandVerb } from "../language/action.js";
import type { Language } from "../language/understanding.js";
import { rememberInput } from "../tools/calls.js";
import { defineTool, type ToolOutput } from "../tools/tool.js";
import type { Memory, User } from "./memory.js";
import { everything, job, latest, memoryOpOf, subjectOf } from "./requests.js";
import { clip, keywords } from "./words.js";

type Answer = ToolOutput & { notes?: string[] };

const listedMax = 10;
const quoted = (notes: string[], lengthMax = 500) =>
  notes.map((note) => `"${clip(note, lengthMax)}"`).join("; ");
const counted = (count: number) => `${count} note${count === 1 ? "" : "s"}`;

async function recall(memory: Memory, user: User, about: string): Promise<Answer> {
  if (keywords(about).length === 0) {
    const notes = memory.list(user).reverse();
    if (notes.length === 0) return { summary: "I have no notes of yours.", notes };
    const which = notes.length > listedMax ? `. The latest ${listedMax}` : "";
    return {
      summary: `I have ${counted(notes.length)}${which}: ${quoted(notes.slice(0, listedMax), 180)}.`,
      notes,
    };
  }
  const notes = (await memory.recall(user, about)).map(({ text }) => text);
  return {
    summary: notes.length > 0 ? `My notes say: ${quoted(notes)}.` : "I have no note about that.",
    notes,
  };
}

function remember(memory: Memory, user: User, note: string, isCommand: boolean): Answer {
  if (keywords(note).length === 0)
    return { status: "refused", summary: 'Say what to keep, as in "remember that the hose is in the loft".' };
  if (isCommand || job.test(note)) {
    const summary = "A note would not get that done, so I kept none. Give it as a command, with its time.";
    return { status: "refused", summary };
  }
  return { summary: `${memory.remember(user, note) ? "Noted" : "I already have that"}: "${note}".` };
}

async function forget(memory: Memory, user: User, about: string, confirmed = false): Promise<Answer> {
  if (everything.test(about)) {
    const all = counted(memory.list(user).length);
    if (!confirmed) return { status: "needs_input", summary: `Forget everything (${all})? Say yes or no.` };
    memory.forget(user);
    return { summary: `I have forgotten ${all}.` };
  }
  const { texts, exact } = latest.test(about)
    ? { texts: memory.list(user).slice(-1), exact: true }
    : await memory.candidates(user, about.replace(/^(?:everything.*?)?about /i, ""));
  if (texts.length === 0) return { summary: "I have no note of yours about that, so nothing was forgotten." };
  const named = `${texts.length > 1 ? `${counted(texts.length)}: ` : ""}${quoted(texts.slice(0, 3))}${texts.length > 3 ? " and more" : ""}`;
  if (!confirmed && !(exact && texts.length === 1))
    return { status: "needs_input", summary: `Forget ${named}? Say yes or no.` };
  memory.forget(user, texts);
  return { summary: `I have forgotten ${named}.` };
}

export function memoryTools(memory: Memory, { redact, language }: { redact: Redact; language: Language }) {
  const output = z.custom<Answer>();
  // "Remember, shut the vent" and "forget that shut the vent" are not about notes.
  const isCommand = (text: string) => {
    const understood = language.match(text, {});
    return understood?.kind === "calls" && understood.actions.some(({ verb }) => isCommandVerb(verb));
  };
  const claim = (said: string, isRecall: boolean) => {
    const op = memoryOpOf(said);
    return op && (op === "recall") === isRecall ? op : undefined;
  };
  return [
    defineTool({
      name: "remember",
      description: {
        purpose: "Keeps or forgets one of the caller's notes.",
        when: "The person asks for a fact to be kept, or dropped.",
        whenNot: "For something to be done later: use automate.",
        example: { op: "remember", said: "the hose is in the loft" },
      },
      input: rememberInput,
      output,
      effect: "act",
      right: "read",
      timeoutMs: "none",
      matchesFirst: true,
      match(said) {
        const op = claim(said, false);
        return op && !isCommand(subjectOf(op, said)) ? { op, said } : undefined;
      },
      run({ op, said }, context) {
        const [user, { confirmed }] = [memory.userOf(context), context];
        const subject = subjectOf(op, said);
        if (op === "recall") return recall(memory, user, subject);
        return op === "forget"
          ? forget(memory, user, subject, confirmed)
          : remember(memory, user, redact(subject), isCommand(subject));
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
      input: z.strictObject({ about: z.string().max(2_000).default("") }),
      output,
      effect: "read",
      timeoutMs: "none",
      matchesFirst: true,
      match: (said) => claim(said, true) && { about: subjectOf("recall", said) },
      run: ({ about }, context) => recall(memory, memory.userOf(context), about),
    }),
  ];
}
