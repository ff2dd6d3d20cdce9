/** Code, not a model, decides whether "the tank is below 20" holds now: small models compare numbers badly. */
import { truthOf } from "../automation/truth.js";
import { parseCondition, type Truth } from "../devices/condition.js";
import type { DeviceRegistry } from "../devices/registry.js";
import { catalogueOf } from "../language/resolver/catalogue.js";
import { readCondition } from "../language/when/conditions.js";
import { wordsOfPhrase } from "../language/when/plain.js";

export interface Decision {
  /** Undefined if a reading is stale or missing. */
  holds: Truth;
  devices: string[];
  /** "Is below", where "drops below" waits for an event. */
  isStative: boolean;
}

/** Undefined unless every word is accounted for. `watched` is what "it" means. */
export type Decide = (condition: string, watched?: string[]) => Decision | undefined;

const wordsMax = 20;

export function decider(registry: DeviceRegistry): Decide {
  return (text, watched) => {
    const catalogue = catalogueOf(registry);
    const words = wordsOfPhrase(text);
    const said = words.length <= wordsMax && readCondition(words, { catalogue, moved: [], watched });
    if (!said || "problem" in said || said.heldMs) return undefined;
    const { source, devices, isStative } = said;
    return { holds: truthOf(parseCondition(source), registry), devices, isStative };
  };
}
