/** What the talking model is shown, kept inside its context however long the session or the task. */
import type { Message } from "../llm/talking-model.js";
import { clip } from "../memory/words.js";
import { countTokens, cutToTokens } from "../pipeline/prompt/tokens.js";
import type { TurnResult } from "../pipeline/turn.js";
import type { StoredTurn } from "../sessions/sessions.js";

/** What the model wrote, and what it was told in return; or the other way round. */
export type Exchange = [string, string];

export interface Conversation {
  system: string;
  examples: Exchange[];
  /** Of the turns before the history. */
  summary: string;
  /** The person's words and the reply, oldest first. */
  history: Exchange[];
  question: string;
}

export const turnsRead = 24;
const turnsWhole = { min: 3, max: 8 };
const tokensPerMessage = 6;

/** Spaced as a grammar makes a model write it, so that the model's cache of it still counts. */
export const writeStep = (tool: string, input: unknown) =>
  `{"tool": ${JSON.stringify(tool)}, "input": ${JSON.stringify(input ?? "")}}`;

/**
 * The latest turns stay whole. Older ones are summed up by code, which costs no model time and invents nothing.
 * The whole ones begin at the run `from` for as long as they may, since each move makes the model read them all again.
 */
export function splitHistory(turns: StoredTurn<TurnResult>[], from: string | undefined) {
  const heard = turns.filter(
    ({ result }) => result && !result.delivery?.silent && result.stopReason !== "refused",
  );
  const kept = heard.findIndex(({ run }) => run === from);
  const canStay = kept >= 0 && heard.length - kept <= turnsWhole.max;
  const start = canStay ? kept : Math.max(0, heard.length - turnsWhole.min);
  return {
    from: heard[start]?.run,
    history: heard
      .slice(start)
      .map(({ said, result }): Exchange => [said, writeStep("say", clip(result?.reply ?? "", 400))]),
    earlier: heard
      .slice(Math.max(0, start - 10), start)
      .map(({ said }) => `"${clip(said, 60)}"`)
      .join("; "),
  };
}

/** Over the budget, the oldest turns go first, then the examples, then the oldest steps. The latest step is cut only if it must be. */
export function fitToBudget(
  { system, examples, summary, history, question }: Conversation,
  steps: Exchange[],
  tokensMax: number,
): Message[] {
  const cost = (texts: string[]) =>
    texts.reduce((sum, text) => sum + countTokens(text) + tokensPerMessage, 0);
  let shown = examples;
  const [turns, kept] = [[...history], [...steps]];
  const excess = () => cost([system, summary, question, ...[shown, turns, kept].flat(2)]) - tokensMax;
  while (excess() > 0 && turns.length > 0) turns.shift();
  if (excess() > 0) shown = [];
  while (excess() > 0 && kept.length > 1) kept.shift();
  const [last] = kept;
  if (last && excess() > 0)
    kept[0] = [last[0], cutToTokens(last[1], Math.max(20, countTokens(last[1]) - excess() - 20))];
  const [first, ...rest] = [...turns.flat(), question];
  const alternating = [...shown.flat(), `${summary}\n${first}`.trim(), ...rest, ...kept.flat()];
  return [
    { role: "system", content: system },
    ...alternating.map((content, at): Message => ({ role: at % 2 === 0 ? "user" : "assistant", content })),
  ];
}
