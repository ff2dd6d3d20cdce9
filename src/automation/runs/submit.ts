import { within } from "../../core/clock.js";
import { secondMs } from "../../core/duration.js";
import { messageOf } from "../../core/errors.js";
import type { CommandOutcome, CommandRequest } from "../../safety/command.js";
import type { AutomationParts } from "../parts.js";

const hooksWaitMs = 10 * secondMs;

/** Shows a command to the user's hooks, and then to the gate. */
export async function submitPastHooks(
  request: CommandRequest,
  parts: AutomationParts,
): Promise<CommandOutcome> {
  const reason = await hookRefusal(request, parts);
  return reason === undefined
    ? parts.safety.gate.submit(request)
    : { device: request.device, set: {}, status: "refused", reason };
}

/** Hooks see a command as the `set` call that it is. */
export async function hookRefusal(
  request: CommandRequest,
  { executor, clock }: AutomationParts,
): Promise<string | undefined> {
  const { device, set, forMs, caller, run = "", session, key, signal, expiresMs, stopCount } = request;
  const call = { tool: "set", input: { device, set, ...(forMs && { for: `${forMs / secondMs}s` }) } };
  const context = {
    caller,
    run,
    session,
    key,
    expiresMs,
    stopCount,
    signal: signal ?? new AbortController().signal,
  };
  let reason: string | undefined = "A hook gave no answer.";
  const asking = executor.hookRefusal(call, context).catch((error) => `A hook failed: ${messageOf(error)}`);
  await within(
    clock,
    hooksWaitMs,
    asking.then((answer) => {
      reason = answer;
    }),
  );
  return reason;
}
