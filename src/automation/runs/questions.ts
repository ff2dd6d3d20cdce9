/** The steps that ask a person or the model, whose answer chooses a branch. */
import { systemCaller } from "../../core/caller.js";
import { sleep } from "../../core/clock.js";
import type { AutomationParts } from "../parts.js";
import type { StepOf } from "../step.js";
import { lookAgainMs } from "./commands.js";
import { failed, type Run, type StepResult } from "./run-log.js";
import type { Variables } from "./variables.js";

export const questionKind = "automation_question";

interface Asking {
  /** `agreed` holds the ids of the questions to which a person has said yes. */
  parts: AutomationParts & { agreed: Set<string> };
  run: Run;
  signal: AbortSignal;
  variables: Variables;
}

export async function askPerson(
  { ask }: StepOf<"ask">,
  { parts, run, signal, variables }: Asking,
): Promise<StepResult> {
  const { safety, agreed, clock } = parts;
  const caller = { ...systemCaller, channel: "automation" as const };
  const id = safety.approvals.open({
    kind: questionKind,
    subject: null,
    summary: variables.fillIn(ask),
    caller,
    guardsEntry: false,
    run: run.id,
  });
  const waiting = () => safety.approvals.pending().find((approval) => approval.id === id);
  const expiresMs = waiting()?.expiresMs ?? 0;
  while (waiting() && !signal.aborted) await sleep(clock, lookAgainMs, signal);
  if (waiting()) await safety.approvals.decide(id, caller, false);
  if (agreed.delete(id)) return { status: "ok", branch: ["do"] };
  return signal.aborted || clock.monotonicMs() > expiresMs
    ? failed("Nobody answered.")
    : { status: "ok", branch: ["else"] };
}

export async function askModel(
  { ask_model: question, choices, as }: StepOf<"ask_model">,
  { parts, run, signal, variables }: Asking,
): Promise<StepResult> {
  const names = Object.keys(choices ?? {});
  const text = variables.fillIn(question);
  const reply = await parts.ask({ text, caller: run.caller, signal });
  const wordsOf = (said: string) =>
    ` ${said
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim()} `;
  const named = names.filter((name) => wordsOf(reply).includes(wordsOf(name)));
  const [choice] = named;
  if (choices && named.length !== 1)
    return failed(`The answer was not one of ${names.join(", ")}: ${reply.slice(0, 200)}`);
  if (as) variables.keep(as, choice ?? reply);
  return {
    status: "ok",
    summary: reply.slice(0, 200),
    branch: choice === undefined ? undefined : ["choices", choice],
  };
}
