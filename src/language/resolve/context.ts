import type { Automations } from "../../automation/automations.js";
import type { Say } from "../replies/say.js";
import type { Role } from "../request.js";
import type { Clarification, Scene, Understanding } from "../understanding.js";
import type { Catalogue } from "./catalogue.js";

/** An utterance, with all that is needed to understand it. */
export interface SentenceContext {
  utterance: string;
  scene: Scene;
  catalogue: Catalogue;
  automations: Automations;
  say: Say;
  /** What "it" means: the devices of the clause before, or of the turn before. */
  recent: string[];
  /** An "if" is looked at once, and sets up no rule. */
  isNowOnly?: boolean;
  /** Which clause is being resolved. */
  index: number;
  /** The speaker's answers to "which one?", under the words that were in doubt. */
  chosen?: Record<string, string[]>;
}

/** Ends the resolving of a request with a question or a refusal. It is no `Error`, since it needs no stack. */
export class Unsettled {
  constructor(
    readonly understanding: Understanding,
    /** The words name nothing that the site has. */
    readonly isMissing = false,
  ) {}
}

export function decline(text: string): never {
  throw new Unsettled({ kind: "declined", text });
}

export function ask(
  text: string,
  { utterance, chosen }: SentenceContext,
  terms: Partial<Clarification>,
): never {
  const question = { text, utterance, request: [], candidates: [], chosen, ...terms };
  throw new Unsettled({ kind: "question", question });
}

/** Asks for the words that a clause lacks. */
export function askFor(role: Role, text: string, context: SentenceContext): never {
  return ask(text, context, { wants: { role, index: context.index } });
}

/** Undefined if the work ends unsettled. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (thrown) {
    if (thrown instanceof Unsettled) return undefined;
    throw thrown;
  }
}
