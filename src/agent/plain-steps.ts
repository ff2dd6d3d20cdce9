/** Several sentences that code can follow with no model: commands, questions, and "if it is so, do this". */
import type { Language, PlannedCall } from "../language/understanding.js";
import type { Decide } from "./conditions.js";

export interface StepParts {
  language: Language;
  decide: Decide;
  area?: string;
  /** In "start it at six if it is low", the condition may be about six o'clock, and so cannot be decided now. */
  isNowOnly?: boolean;
}

const leading = /^(?:only )?(?<lead>if|unless) (?<rest>.+)$/i;
const trailing = /^(?<command>.+?),? (?:but )?(?:only )?(?<lead>if|unless) (?<condition>.+)$/i;
const otherwise = /^(?:otherwise|else|if not),? (?<command>.+)$/i;
const idle = /^(?:do nothing|leave (?:it|them|things)(?: alone| be| as (?:it is|they are))?)$/i;
const checking = /^(?:check|read|look at) (?=the |my |our )/i;

/** The calls that are due now. Undefined unless every sentence is understood, on both sides of each "if". */
export function plainSteps(sentences: string[], { language, decide, area, isNowOnly }: StepParts) {
  const calls: PlannedCall[] = [];
  let watched: string[] | undefined;
  let isOtherwise: boolean | undefined;
  const understand = (text: string) => {
    if (idle.test(text)) return { calls: [], devices: [] };
    const focus = watched && { devices: watched, actions: [] };
    const understood = language.match(text.replace(checking, "what is "), { area, focus });
    if (understood?.kind !== "calls") return undefined;
    return isNowOnly && understood.calls.some(({ tool }) => tool === "automate") ? undefined : understood;
  };
  const readsAlready = (id: string) =>
    calls.some(({ tool, input }) => tool === "read" && [input.devices].flat().includes(id));

  for (const sentence of sentences.map((each) => each.trim().replace(/[.!;]+$/, ""))) {
    const alternative = otherwise.exec(sentence)?.groups?.command;
    const branch = alternative ? undefined : branchIn(sentence, (text) => decide(text, watched), understand);
    if (branch) {
      const { holds, devices } = branch.decision;
      // All is decided before anything moves, so nothing may rest on what an earlier step changes.
      if (calls.some(({ input }) => devices.includes(String(input.device)))) return undefined;
      if (!devices.every(readsAlready)) calls.push({ tool: "read", input: { devices } });
      if (holds === branch.wants) calls.push(...branch.calls);
      isOtherwise = holds === !branch.wants;
      watched = devices;
      continue;
    }
    const step = understand(alternative ?? sentence);
    if (!step || (alternative && isOtherwise === undefined)) return undefined;
    if (!alternative || isOtherwise) calls.push(...step.calls);
    isOtherwise = undefined;
    watched = step.devices;
  }
  return calls.length > 0 ? calls : undefined;
}

function branchIn(
  sentence: string,
  decide: Decide,
  understand: (command: string) => { calls: PlannedCall[] } | undefined,
) {
  const { lead, rest = "", ...after } = (leading.exec(sentence) ?? trailing.exec(sentence))?.groups ?? {};
  const words = rest.replace(/,? then |, /, " ").split(" ");
  const splits = rest
    ? words.map((_, at) => ({ condition: words.slice(0, at).join(" "), command: words.slice(at).join(" ") }))
    : [after];
  for (const { condition, command } of splits) {
    const decision = condition ? decide(condition) : undefined;
    const step = decision?.isStative && command && understand(command);
    if (decision && step) return { decision, calls: step.calls, wants: lead?.toLowerCase() === "if" };
  }
  return undefined;
}

const thenIf =
  /^(?:please )?((?:check|read|look at) (?!if\b|whether\b).+?)(?:,? and(?: then)?|,? then|[,.;]),? (.*\b(?:if|unless)\b.*)$/i;
const ifSo =
  /^(?:please )?(?:check|see) (?:if|whether) (.+?)(?:,? and|[,.;]),? if (?:so|it is)(?:,| then)? (?![a-z]+ \d)(.+)$/i;

/** "Check the tank and start the pump if it is low" is about now, and sets up no rule. */
export function checkFirst(said: string): string[] | undefined {
  const [, condition, command] = ifSo.exec(said) ?? [];
  const sentences = condition ? [`if ${condition}, ${command}`] : thenIf.exec(said)?.slice(1);
  return sentences?.flatMap((each) => each.split(/[,.;] (?=otherwise\b)/i));
}
