import type { Automations } from "../../automation/automations.js";
import type { Wording } from "../../automation/parts.js";
import type { Site } from "../../devices/device.js";
import { namesOf, outcomeInWords } from "./devices.js";
import { definitionInWords, stepsInWords } from "./rules.js";
import { sayIn } from "./say.js";

/** What automations say in logs, approvals and the API, which are in English. */
export function wordingFor(site: Site, automations: () => Automations): Wording {
  const say = sayIn("en");
  return {
    definition: (definition) => definitionInWords(definition, automations(), say),
    steps: (steps) => stepsInWords(steps, site, say),
    outcome: (outcome) =>
      outcomeInWords(namesOf([outcome.device], site, say), site.device(outcome.device), outcome, say),
  };
}
