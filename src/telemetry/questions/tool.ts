import { z } from "zod";
import { historyInput } from "../../tools/calls.js";
import { defineTool } from "../../tools/tool.js";
import type { Answer, AnswerParts } from "./answer.js";

/** Without `history`, it says that history is off. */
export function historyTool({ history, ...parts }: Omit<AnswerParts, "history"> & Partial<AnswerParts>) {
  return defineTool({
    name: "history",
    description: {
      purpose:
        "Gives past readings: the lowest, highest, average or total, a trend, how long, how often, or when last.",
      when: "The person asks how something was, or has been.",
      whenNot: "For the present: use read. For why something happened: use explain.",
      example: { devices: ["tank"], statistic: "lowest", period: "last night" },
    },
    input: historyInput,
    output: z.custom<Answer>(),
    effect: "read",
    // It ends when the turn does.
    timeoutMs: "none",
    async run(input, { signal }) {
      if (!history) return { summary: "I keep no history: it is turned off in the config.", figures: [] };
      const { answer } = await import("./answer.js");
      return answer(input, { ...parts, history }, signal);
    },
  });
}
