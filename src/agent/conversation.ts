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
  /** The person's words and the reply, oldest first. */
  history: Exchange[];
  question: string;
}

export const turnsRead = 24;
const turnsWhole = 6;
const tokensPerMessage = 6;

/** The latest turns stay whole. Older ones are summed up by code, which costs no model time and invents nothing. */
export function splitHistory(turns: StoredTurn<TurnResult>[]): { history: Exchange[]; earlier: string } {
  const heard = turns.filter(
    ({ result }) => result && !result.delivery?.silent && result.stopReason !== "refused",
  );
  return {
    history: heard
      .slice(-turnsWhole)
      .map(({ said, result }) => [
        said,
        JSON.stringify({ tool: "say", input: clip(result?.reply ?? "", 400) }),
      ]),
    earlier: heard
      .slice(0, -turnsWhole)
      .slice(-10)
      .map(({ said }) => `"${clip(said, 60)}"`)
      .join("; "),
  };
}

/** Over the budget, the oldest turns go first, and then the oldest steps. The latest step is cut only if it must be. */
export function fitToBudget(
  { system, history, question }: Conversation,
  steps: Exchange[],
  tokensMax: number,
): Message[] {
  const cost = (texts: string[]) =>
    texts.reduce((sum, text) => sum + countTokens(text) + tokensPerMessage, 0);
  const [turns, kept] = [[...history], [...steps]];
  const excess = () => cost([system, question, ...turns.flat(), ...kept.flat()]) - tokensMax;
  while (excess() > 0 && turns.length > 0) turns.shift();
  while (excess() > 0 && kept.length > 1) kept.shift();
  const [last] = kept;
  if (last && excess() > 0)
    kept[0] = [last[0], cutToTokens(last[1], Math.max(20, countTokens(last[1]) - excess() - 20))];
  const alternating = [...turns.flat(), question, ...kept.flat()];
  return [
    { role: "system", content: system },
    ...alternating.map((content, at): Message => ({ role: at % 2 === 0 ? "user" : "assistant", content })),
  ];
}
