/** The talking model's steps. Code decides when they end. */
import type { Message } from "../llm/talking-model.js";
import { clip } from "../memory/words.js";
import { cutToTokens } from "../pipeline/prompt/tokens.js";
import type { StopReason } from "../pipeline/turn.js";
import { type Conversation, type Exchange, fitToBudget, writeStep } from "./conversation.js";
import { screenResult } from "./guardrails.js";

/** `held`: a person must answer, or an action did not go through. Either way the model gets no further say. */
export type StepResult = { kind: "ok" | "failed"; text: string } | { kind: "held" };

export interface Ability {
  name: string;
  /** Its line in the prompt. */
  use: string;
  /** Its input is a JSON object, where the others take text. */
  takesObject?: boolean;
  /** It stays in the prompt, for the cache's sake, but the grammar does not offer it. */
  isIdle?: boolean;
  /** Its result is the owner's own writing, and no finding. */
  instructs?: boolean;
  run(input: unknown, terms: { trusted: boolean; mayAct: boolean }): Promise<StepResult> | StepResult;
}

export type Ending =
  | { kind: "said"; text: string; trusted: boolean }
  | { kind: "held" }
  | { kind: "gave_up"; stopReason: StopReason; found: string[]; failure: string };

export interface Job {
  conversation: Conversation;
  abilities: Ability[];
  stepsMax: number;
  mayAct: boolean;
  reasons: boolean;
  /** The only things that it may say. */
  answers?: string[];
  promptTokensMax: number;
  ask(messages: Message[], schema: object): Promise<{ text: string; trusted: boolean }>;
}

export async function runLoop(job: Job): Promise<Ending> {
  const { conversation, abilities, stepsMax, promptTokensMax } = job;
  const good: Exchange[] = [];
  let stray: Exchange[] = [];
  let advice = "";
  const found: string[] = [];
  const tried = new Set<string>();
  for (let step = 1; step <= stepsMax; step++) {
    const offered = step < stepsMax ? abilities : [];
    const messages = fitToBudget(
      { ...conversation, question: conversation.question + advice },
      [...good, ...stray],
      promptTokensMax,
    );
    const { text, trusted } = await job.ask(messages, stepSchema(offered, job));
    const move = readMove(text);
    if (move?.tool === "say" && typeof move.input === "string")
      return { kind: "said", text: move.input, trusted };
    if (step === stepsMax) break;

    const written = move ? writeStep(move.tool, move.input) : clip(text, 200);
    const isRepeat = tried.has(written);
    tried.add(written);
    const ability = offered.find(({ name }) => name === move?.tool);
    const names = [...offered.map(({ name }) => name), "say"].join(", ");
    const result: StepResult = isRepeat
      ? { kind: "failed", text: "That call was made already." }
      : ((await ability?.run(move?.input, { trusted, mayAct: job.mayAct })) ?? {
          kind: "failed",
          text: `Write one JSON object, with one of these tools: ${names}.`,
        });
    if (result.kind === "held") return result;
    const told = cutToTokens(
      ability?.instructs ? result.text : screenResult(result.text),
      Math.floor(promptTokensMax / 5),
    );
    if (result.kind === "ok") {
      good.push([written, `Result: ${told}`]);
      if (!ability?.instructs) found.push(told);
      stray = [];
      continue;
    }
    const failure = ability
      ? `${ability.name} ${clip(JSON.stringify(move?.input ?? ""), 100)} failed: ${clip(told, 200)}`
      : "the model wrote no valid step.";
    if (advice) return { kind: "gave_up", stopReason: isRepeat ? "repeating" : "error", found, failure };
    // One failure may be corrected. A second goes back to the last good step, for one other way.
    if (stray.length > 0) advice = `\n(${failure} Try one other way, or say what you have.)`;
    stray = advice ? [] : [[written, `Failed: ${told}`]];
  }
  return {
    kind: "gave_up",
    stopReason: "step_limit",
    found,
    failure: `it needs more than ${stepsMax} steps.`,
  };
}

function stepSchema(abilities: Ability[], { reasons, answers }: Job): object {
  const named = (takesObject: boolean) =>
    abilities.flatMap((each) => (Boolean(each.takesObject) === takesObject && !each.isIdle ? each.name : []));
  const anyObject = { type: "object", additionalProperties: true };
  const words = answers ? { enum: answers } : { type: "string" };
  const properties = {
    ...(reasons && { think: { type: "string" } }),
    tool: { enum: [...named(false), ...named(true), "say"] },
    input: named(true).length > 0 ? { oneOf: [words, anyObject] } : words,
  };
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** Plain prose is an answer. An answer that ran out of tokens is kept as far as it got; any other broken JSON is not. */
function readMove(written: string): { tool: string; input: unknown } | undefined {
  const text = written
    .replace(/<think>.*?(<\/think>|$)/gs, "")
    .trim()
    .replace(/^```(?:json)?\s*(?=\{)|(?<=\})\s*```$/g, "");
  if (!text.startsWith("{"))
    return text && !/"tool"\s*:/.test(text) ? { tool: "say", input: text } : undefined;
  for (const ending of ["", '…"}']) {
    try {
      const { tool, input } = JSON.parse(text + ending);
      if (typeof tool === "string" && (!ending || tool === "say")) return { tool, input };
    } catch {}
  }
  return undefined;
}
