import { z } from "zod";
import { check, suggest } from "../../core/problems.js";
import { text } from "../../core/schemas.js";
import { readYaml } from "../../core/yaml.js";
import {
  type PromptFacts,
  type PromptMode,
  type PromptModule,
  promptModules,
  promptVersion,
  type Slot,
  slots,
} from "./modules.js";
import { countTokens } from "./tokens.js";

const slotPattern = /\{\{\s*(\w+)\s*\}\}/g;
const slotsIn = (template: string) => [...template.matchAll(slotPattern)].map(([, slot]) => slot as Slot);

/** A version of the prompt: other wording for some modules, or `false` to drop one. */
export interface Templates {
  version: string;
  modules: Record<string, string | false>;
}

export const builtInTemplates: Templates = { version: promptVersion, modules: {} };

const templatesSchema = z.strictObject({
  version: text(64),
  modules: z.record(z.string(), z.union([z.literal(false), text(8_000)])).default({}),
});

/** Throws `bad_config`, naming the line. */
export function readTemplates(file: string): Templates {
  const yaml = readYaml(file);
  const checked = check(templatesSchema, yaml.data);
  if (!checked.ok) throw yaml.error(checked.problems);
  const problems = Object.entries(checked.value.modules).flatMap(([name, template]) => {
    const path = ["modules", name];
    if (!Object.hasOwn(promptModules, name))
      return { path, message: `there is no such module; ${suggest(name, Object.keys(promptModules))}` };
    const unknown = slotsIn(template || "").find((slot) => !slots.includes(slot));
    return unknown ? { path, message: `there is no slot "${unknown}"; ${suggest(unknown, [...slots])}` } : [];
  });
  if (problems.length > 0) throw yaml.error(problems);
  return checked.value;
}

export interface Prompt {
  version: string;
  modules: { name: string; text: string; tokens: number; volatile: boolean }[];
  /** The system message. */
  stable: string;
  /** What a person says and what the model writes, by turns. */
  examples: [string, string][];
  /** Goes ahead of the history. */
  summary: string;
  /** Goes ahead of the question. */
  volatile: string;
}

export function buildPrompt(facts: PromptFacts, mode: PromptMode, templates: Templates): Prompt {
  const modules = Object.entries(promptModules).flatMap(([name, module]) => {
    const template = templates.modules[name] ?? module.template;
    const isInMode = mode === "full" || module.from === "none" || module.from === mode;
    if (!template || !isInMode) return [];
    const needed = [...slotsIn(module.template), ...(module.needs ? [module.needs] : [])];
    if (!needed.every((slot) => facts[slot])) return [];
    const filled = template.replace(slotPattern, (_, slot: Slot) => String(facts[slot] || ""));
    const { place } = module;
    const volatile = place === "summary" || place === "question";
    return { name, text: filled, tokens: countTokens(filled), volatile };
  });
  const at = (place: PromptModule["place"]) =>
    modules.flatMap(({ name, text }) => (promptModules[name]?.place === place ? text : [])).join("\n");
  const examples = [...at("examples").matchAll(/^Person: ([\s\S]+?)\nYou: (.+)/gm)];
  return {
    version: templates.version,
    modules,
    stable: at(undefined),
    examples: examples.map(([, said = "", written = ""]) => [said, written]),
    summary: at("summary"),
    volatile: at("question"),
  };
}
