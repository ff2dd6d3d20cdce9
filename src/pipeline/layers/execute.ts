import { isActive, powerState } from "../../devices/kinds.js";
import type { PlannedCall } from "../../language/understanding.js";
import { actionsOf } from "../conclude.js";
import { defineLayer } from "../layer.js";

export const execute = defineLayer({
  name: "execute",
  async run(turn, { call, site }) {
    const calls = turn.calls;
    if (calls.length === 0) return;
    turn.calls = [];
    const moved = calls.filter(({ tool }) => tool === "set").map(({ input }) => String(input.device));
    const before = new Map(moved.map((id) => [id, site.state(id)]));
    await call(calls);

    turn.undo = actionsOf(turn.outcomes)
      .reverse()
      .flatMap(({ device: id, set, status }): PlannedCall[] => {
        const [device, earlier] = [site.device(id), before.get(id)];
        if (!device || !earlier || (status !== "confirmed" && status !== "sent")) return [];
        // Putting back a brightness would switch on what had been off.
        const wasOff = "on" in set && isActive(device, earlier) === false;
        const fields = wasOff ? Object.entries(powerState(device, "off") ?? {}) : Object.entries(earlier);
        const changed = fields.filter(([field, value]) => field in set && set[field] !== value);
        return changed.length > 0
          ? [{ tool: "set", input: { device: id, set: Object.fromEntries(changed) } }]
          : [];
      });
  },
});
