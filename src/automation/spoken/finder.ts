import type { Catalogue } from "../../language/resolver/catalogue.js";
import { catalogueOf } from "../../language/resolver/catalogue.js";
import type { Automations } from "../automations.js";
import { isLevel } from "../definition.js";
import type { Automation } from "../shelf.js";
import { hasSlots } from "../triggers/slots.js";
import { type Finding, findAutomations } from "./find.js";
import type { Request } from "./requests.js";

export const isThat = (about: string) => /^(?:|it|that|this|them|those|这个|那个|它)$/.test(about);

/** Looks among the automations that a request could be about. */
export class Finder {
  constructor(private readonly automations: Automations) {}

  get catalogue(): Catalogue {
    return catalogueOf(this.automations.parts.registry);
  }

  find(op: Request["op"], about: string, among = this.automations.engine.shelf.all()): Finding {
    const candidates = among.filter((automation) => isOpenTo(op, automation));
    // With no words there is nothing to look up, and a large site's catalogue is slow to build.
    if (about === "") return { automations: candidates, isUnnamed: true, namesSort: false, wantsAll: false };
    return findAutomations(about, candidates, this.catalogue, this.automations.parts);
  }
}

function isOpenTo(op: Request["op"], { definition, state }: Automation): boolean {
  if (op === "resume") return Boolean(state.paused || state.skipNext || state.skipDates);
  // Skipping a day must not lift a rule that guards against a leak.
  return (
    op !== "skip" ||
    hasSlots(definition) ||
    Boolean(definition.every) ||
    (isLevel(definition) && !definition.while)
  );
}
