/** The readings and notes that a question is likely to need. With them in its prompt, a model often needs no tool. */
import type { Device } from "../devices/device.js";
import { keywords, plain } from "../language/search-words.js";
import { notesIn } from "../memory/note-files.js";
import { clip } from "../memory/words.js";
import type { EngineParts } from "../pipeline/engine.js";
import type { PromptMode } from "../pipeline/prompt/modules.js";
import type { Turn } from "../pipeline/turn.js";
import { type AgentParts, readerOf } from "./briefing.js";
import { screenResult } from "./guardrails.js";

const asksWhy = /\b(?:why|cause|fault|wrong|diagnose|troubleshoot|investigate)\b/i;
const devicesMax = 5;
const stem = (word: string) => word.replace(/s$/, "").slice(0, 6);

export async function evidenceFor(question: string, turn: Turn, mode: PromptMode, parts: AgentParts) {
  const { memory, site, workspace } = parts;
  const hits = await memory.recall(memory.userOf(turn), question);
  // What an old task read would be taken for a reading of today's.
  const own = hits
    .filter(({ source }) => !source.startsWith("tasks/"))
    .map(({ text }) => screenResult(clip(text, 200)));
  // The owner's files may have been cut, and a small model overlooks what is far from the question.
  const reader = readerOf({ caller: turn.caller, mode, shared: memory.isShared(turn.caller, turn.session) });
  const lines =
    workspace?.files(reader).flatMap(({ name, text }) => (name === "MEMORY.md" ? [] : notesIn(text))) ?? [];
  const [guidance] = lines.length > 0 ? await memory.rank(`guidance/${reader}`, lines, question) : [];
  const notes = [...own, ...(guidance ? [clip(guidance.text, 300)] : [])];
  // Offered a search that can add nothing, a small model takes it, and then answers that it found nothing.
  const mayRecall = notes.length === 0 && memory.hasAny(memory.userOf(turn));
  const devices = fittingDevices([question, ...own].join(" "), site.devices());
  // Asked for a cause, a small model invents one unless it is shown what the gate knows.
  const causes = asksWhy.test(question) ? await readingsOf(devices.slice(0, 1), turn, parts, "explain") : "";
  const readings = screenResult(`${await readingsOf(devices, turn, parts)} ${clip(causes, 400)}`.trim());
  if (readings) turn.sources.push(...devices);
  return { notes: notes.map((note) => `- ${note}`).join("\n"), readings, mayRecall };
}

/** Those whose names share the most words with the text. */
export function fittingDevices(text: string, devices: Device[]): string[] {
  const said = new Set(plain(text).split(" ").map(stem));
  const fits = devices.flatMap(({ id, name, aliases, class: sort, hidden }) => {
    const held = keywords([name, ...aliases, sort ?? ""].join(" ")).filter((word) => said.has(stem(word)));
    return held.length > 0 && !hidden ? { id, held } : [];
  });
  const best = fits.sort((a, b) => b.held.length - a.held.length);
  return best.slice(0, devicesMax).map(({ id }) => id);
}

/** In words, as the caller may see them. It is none of the turn's own calls, so no reply to an action repeats it. */
export async function readingsOf(
  devices: string[],
  { caller, runId, session, signal, locale }: Turn,
  { executor, language }: EngineParts,
  tool: "read" | "explain" = "read",
): Promise<string> {
  if (devices.length === 0) return "";
  const call = { tool, input: { devices } };
  const terms = { caller, run: runId, session, signal, expiresMs: Infinity, stopCount: 0 };
  const result = await executor.run(call, terms);
  return result.status === "ok" ? language.reply([{ call, result }], locale) : "";
}
