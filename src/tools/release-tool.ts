import { z } from "zod";
import { BridleError } from "../core/errors.js";
import type { Site } from "../devices/device.js";
import { isSuspension, ranks } from "../safety/claim.js";
import type { Control } from "../safety/control.js";
import type { Safety } from "../safety/safety.js";
import { releaseInput } from "./calls.js";
import { defineTool } from "./tool.js";

export interface Released {
  summary: string;
  /** Each output that was handed back, and who holds it now. */
  released: { device: string; control?: Control }[];
}

export function releaseTool(safety: Safety, site: Site) {
  const { claims, keeper, roles } = safety;
  const isOverridden = (id: string) =>
    claims.of(id).some(isSuspension) ||
    (claims.of(id).some(({ rank }) => rank === ranks.person) && claims.of(id).some(({ kind }) => kind));
  return defineTool({
    name: "release",
    description: {
      purpose: "Hands outputs back to their rules.",
      when: "The person wants something back on automatic.",
      whenNot: "To resume a paused automation.",
      example: { devices: ["pump"] },
    },
    input: releaseInput,
    output: z.custom<Released>(),
    effect: "act",
    run({ devices: named }, { caller }): Released {
      const ids =
        named.length > 0
          ? named
          : [...new Set(claims.all().map(({ device }) => device))].filter(
              (id) => site.device(id) && isOverridden(id),
            );
      const devices = ids.flatMap((id) => {
        const device = site.device(id);
        if (!device) throw new BridleError("not_found", `There is no device with the id "${id}".`);
        return (named.length > 0 || roles.mayMove(caller, device)) && keeper.release(device, caller)
          ? [device]
          : [];
      });
      const released = devices.map((device) => ({ device: device.id, control: safety.controlOf(device) }));
      const told = devices.map(({ name }, index) => {
        const by = released[index]?.control?.by;
        return `${name} is back on automatic${by ? `, under "${by}"` : ""}.`;
      });
      return { summary: told.join(" ") || "Nothing was overridden.", released };
    },
  });
}
