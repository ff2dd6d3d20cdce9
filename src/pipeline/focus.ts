/** What a turn leaves for the next to refer to, and to undo. */

import type { Site, State } from "../devices/device.js";
import { isActive, powerState } from "../devices/kinds.js";
import type { CallOutcome, Focus, Understanding } from "../language/index.js";
import { wentThrough } from "../safety/command.js";
import type { SetResult, ToolCall } from "../tools/calls.js";

/** A turn with no understanding of its own, such as a yes, carries on from the one before. `before` holds each moved device's earlier state. */
export function nextFocus(
  earlier: Focus | undefined,
  understanding: Understanding | undefined,
  outcomes: readonly CallOutcome[],
  before: ReadonlyMap<string, State>,
  site: Site,
): Focus | undefined {
  const refused = understanding?.kind === "declined" && understanding.request;
  if (refused) return { devices: earlier?.devices ?? [], request: refused };
  const plan = understanding && "calls" in understanding ? understanding : undefined;
  if (!plan && outcomes.length === 0) return undefined;
  const { devices = [], request = [], gathered, rules: spoken } = plan ?? earlier ?? {};
  const rules = outcomes.flatMap(({ result }) =>
    Array.isArray(result.rules) ? (result.rules as string[]) : [],
  );
  // The absolute values are kept, so that a follow-up does not repeat a relative step.
  const sent = outcomes
    .filter(
      (outcome) => outcome.call.tool === "set" && (wentThrough(outcome.result) || outcome.call.input.for),
    )
    .map((outcome) => {
      const { call, result } = outcome;
      const length = call.wholeMs && { for: `${call.wholeMs / 1_000}s` };
      return {
        tool: "set",
        input: { ...call.input, ...(wentThrough(outcome.result) && { set: result.set }), ...length },
      };
    });
  const undo = outcomes.toReversed().flatMap((outcome) => undoOf(outcome, before, site));
  const moved = earlier?.sent?.map(({ input }) => String(input.device)) ?? [];
  const previous = moved.some((id) => !devices.includes(id)) ? moved : earlier?.previous;
  return { devices, request, gathered, previous, rules: rules.length > 0 ? rules : spoken, sent, undo };
}

function undoOf(outcome: CallOutcome, before: ReadonlyMap<string, State>, site: Site): ToolCall[] {
  if (outcome.call.tool !== "set") return (outcome.result.undo as ToolCall[] | undefined) ?? [];
  const { status, automation } = outcome.result;
  if (status === "queued" && automation)
    return [{ tool: "automate", input: { op: "restore", ids: [automation] } }];
  const { device: id, set, overrides, cutShortMs } = outcome.result as SetResult;
  const [device, earlier] = [site.device(id), before.get(id)];
  if (!device || !earlier || !wentThrough(outcome.result)) return [];
  if (overrides) return [{ tool: "release", input: { devices: [id] } }];
  // What was off is only switched off again, since restoring a level would switch it on.
  const wasOff = "on" in set && isActive(device, earlier) === false;
  const fields = wasOff ? Object.entries(powerState(device, "off") ?? {}) : Object.entries(earlier);
  const changed = fields.filter(([field, value]) => field in set && (set[field] !== value || cutShortMs));
  // A run that was cut short gets its end back with its state.
  const length = cutShortMs && { for: `${Math.ceil(cutShortMs / 1_000)}s` };
  return changed.length > 0
    ? [{ tool: "set", input: { device: id, set: Object.fromEntries(changed), ...length } }]
    : [];
}
