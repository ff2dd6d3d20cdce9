/** The heartbeat is an automation whose one step is a tool, and the tool is a turn that may only read. */
import { z } from "zod";
import type { Configured } from "../automation/automation.js";
import { automationsSchema } from "../automation/config.js";
import type { Caller } from "../core/caller.js";
import type { TurnResult } from "../pipeline/turn.js";
import { defineTool, type ToolOutput } from "../tools/tool.js";

export const heartbeatCaller: Caller = { id: "heartbeat", role: "viewer", channel: "heartbeat" };

export function heartbeatAutomation(periodMs: number | undefined): Configured {
  if (periodMs === undefined) return {};
  const every = `${periodMs}ms`;
  return automationsSchema.parse({
    heartbeat: { name: "Heartbeat", every, grace: every, do: { tool: "heartbeat" } },
  });
}

interface HeartbeatParts {
  /** False with an empty checklist, or while a person is being answered. */
  isDue(): boolean;
  ask(): Promise<TurnResult>;
  cancel(): void;
}

/** The check sends its own warnings. The tool fails only when the check could not finish. */
export function heartbeatTool({ isDue, ask, cancel }: HeartbeatParts) {
  return defineTool({
    name: "heartbeat",
    description: {
      purpose: "Goes through HEARTBEAT.md, and warns of what needs attention.",
      when: "An automation asks for it.",
      whenNot: "To change anything.",
      example: {},
    },
    input: z.strictObject({}),
    output: z.custom<ToolOutput>(),
    effect: "read",
    right: "admin",
    timeoutMs: "none",
    async run(_input, { signal }): Promise<ToolOutput> {
      signal.addEventListener("abort", cancel);
      // It is turned away only while Bridle is busy, and then the next beat will do.
      const result = isDue() ? await ask().catch(() => undefined) : undefined;
      signal.removeEventListener("abort", cancel);
      if (!result || result.stopReason === "cancelled")
        return { summary: "The check was left for next time." };
      return result.stopReason === "done"
        ? { summary: "The checklist was gone through." }
        : { status: "error", summary: `The check did not finish. ${result.reply}` };
    },
  });
}
