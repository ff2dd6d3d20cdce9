import { isActive } from "../devices/kinds.js";
import { ranks, wantsOn } from "../safety/claim.js";
import type { Automations } from "./automations.js";
import { isMessage } from "./definition.js";
import { automationOf } from "./holding.js";
import type { Progress } from "./progress.js";

export interface Activity {
  device?: string;
  automation?: string;
  /** `unknown` is a switch on the wall, or another program. */
  by: "person" | "automation" | "unknown";
  /** The person's id, or the name of what holds it. */
  caller?: string;
  /** A wall time. */
  sinceMs?: number;
  leftMs?: number;
  progress?: Progress;
}

/** "What is running, and why?" Each output that is on, and then the runs and timers that have none on. */
export function running(automations: Automations): Activity[] {
  const { engine, parts } = automations;
  const { registry, safety, clock, timeline } = parts;
  const progressOf = (id = "") => {
    const automation = engine.table.get(id);
    return automation && engine.runs.progressOf(automation);
  };
  const outputs = registry.devices().flatMap((device): Activity[] => {
    const claim = safety.claims.inForce(device.id).find((each) => wantsOn(device, each));
    // An open blind or an unlocked door is at rest, unless something holds it so.
    const rests = (device.kind === "cover" || device.kind === "lock") && !claim;
    if (rests || device.hidden || !isActive(device, registry.state(device.id))) return [];
    const timer = safety.timerOf(device.id);
    const own = { device: device.id, leftMs: timer?.isRun ? timer.leftMs : undefined };
    if (claim) {
      const automation = automationOf(claim);
      const isPerson = claim.rank === ranks.person && automation === undefined;
      const sinceMs = Math.round(clock.wallMs() + claim.sinceMs - timeline.nowMs());
      return [
        {
          ...own,
          by: isPerson ? "person" : "automation",
          caller: claim.by,
          automation,
          sinceMs,
          progress: progressOf(automation),
        },
      ];
    }
    const last = safety.journal.lastSent(device.id);
    if (!last || isActive(device, last.set) === false) return [{ ...own, by: "unknown" }];
    const isRule = last.caller.channel === "automation";
    const automation = isRule && last.run ? engine.runs.log.automationOf(last.run) : undefined;
    return [
      {
        ...own,
        by: isRule ? "automation" : "person",
        caller: isRule ? undefined : last.caller.id,
        automation,
        sinceMs: Date.parse(last.at),
      },
    ];
  });
  const others = engine.table.all().flatMap((each): Activity[] => {
    const progress = progressOf(each.id);
    const leftMs =
      progress?.leftMs ??
      (each.definition.after && isMessage(each.definition) ? engine.countdownLeftMs(each) : undefined);
    const isListed = outputs.some(({ automation }) => automation === each.id);
    return leftMs === undefined || isListed
      ? []
      : [{ automation: each.id, by: "automation", leftMs, progress }];
  });
  return [...outputs, ...others];
}
