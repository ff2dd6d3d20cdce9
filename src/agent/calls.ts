import type { PlannedCall } from "../language/index.js";
import type { LayerContext } from "../pipeline/layer.js";
import type { Turn } from "../pipeline/turn.js";
import { setInput } from "../tools/calls.js";
import { describeCommand } from "../tools/device-tools.js";

export function isRead({ tool }: PlannedCall, { tools }: Pick<LayerContext, "tools">): boolean {
  return tools().find(({ name }) => name === tool)?.effect === "read";
}

/** Ends the turn on a question. The words come from the calls, so a yes agrees to just what was read back. */
export function proposeCalls(turn: Turn, context: LayerContext, lead: string, calls: PlannedCall[]): void {
  const described = calls
    .filter((call) => !isRead(call, context))
    .map(({ tool, input }) => {
      const command = tool === "set" ? setInput.safeParse(input).data : undefined;
      if (command) return describeCommand(context.site, command.device, command.set, command.for);
      const isWorded = (tool === "remember" || tool === "automate") && typeof input.said === "string";
      return isWorded ? `${input.op} "${input.said}"` : `${tool} ${JSON.stringify(input)}`;
    });
  turn.ask = { kind: "proposal", calls };
  context.flow.end(`${lead}: ${described.join("; ")}. Shall I? Say yes or no.`, "needs_input");
}

/** Leaves the words to the talking model alone. */
export function skipToTalk({ flow }: LayerContext): void {
  for (const name of ["phrases", "matcher", "model", "recall"]) flow.skip(name);
}
