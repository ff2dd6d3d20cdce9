import { settleChanges } from "../safety/changes.js";
import type { AutomationAccess } from "./access.js";
import type { Automation } from "./automation.js";
import { type Definition, isLevel, isOneOff, subjectsOf } from "./definition.js";
import { automationOf, byDevice } from "./holding.js";
import { changesOf } from "./step.js";

const conflictsShownMax = 3;

/** The names of the rules, thermostats and followers that may want one of its outputs otherwise than a new rule does. */
export function conflictsOf(
  definitions: Definition[],
  replaced: Automation[],
  automations: AutomationAccess,
): string[] {
  const { registry, safety } = automations.parts;
  const wishesOf = (definition: Definition, id: string) =>
    definition.do.flatMap((step) => {
      const device = step.kind === "device" && step.device === id ? registry.device(id) : undefined;
      const settled = step.kind === "device" && device && settleChanges(device, changesOf(step, device), {});
      return settled && settled.kind === "settled" ? Object.entries(settled.set) : [];
    });
  const conditionOf = (definition: Definition) => subjectsOf(definition.when, definition.while);
  const names = definitions
    .filter((definition) => !isOneOff(definition))
    .flatMap((definition) =>
      definition.do.flatMap((step) => {
        if (step.kind !== "device") return [];
        const wishes = wishesOf(definition, step.device);
        const rivals = (automations.engine.table.cached(byDevice).get(step.device) ?? []).filter((other) => {
          const [own, theirs] = [conditionOf(definition), conditionOf(other.definition)];
          // Two schedules, or two rules on the same reading, alternate and do not conflict.
          const takeTurns =
            own.some((subject) => theirs.includes(subject)) ||
            (own.length + theirs.length === 0 && !isLevel(definition) && !isLevel(other.definition));
          const differs = wishesOf(other.definition, step.device).some(([field, value]) =>
            wishes.some(([name, wish]) => name === field && wish !== value),
          );
          return differs && !takeTurns && !replaced.includes(other);
        });
        const keepers = safety.claims
          .of(step.device)
          .filter(
            (claim) =>
              (claim.kind === "controller" || claim.kind === "follower") &&
              !replaced.some(({ id }) => id === automationOf(claim)),
          );
        return [...rivals.map((other) => automations.nameOf(other)), ...keepers.map(({ by }) => by)];
      }),
    );
  return [...new Set(names)].slice(0, conflictsShownMax);
}
