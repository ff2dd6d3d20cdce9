/** The talking model's tools. Each reaches the world through the turn's own calls, and so with the caller's rights. */

import type { Caller } from "../core/caller.js";
import type { PlannedCall, Propose } from "../language/index.js";
import { keywords, plain } from "../language/search-words.js";
import type { Skill } from "../memory/skills.js";
import { clip } from "../memory/words.js";
import type { EngineParts } from "../pipeline/engine.js";
import type { LayerContext } from "../pipeline/layer.js";
import type { Turn } from "../pipeline/turn.js";
import type { Roles } from "../safety/roles.js";
import { isSuccess } from "../tools/success.js";
import { isRead, proposeCalls } from "./calls.js";
import type { Ability, StepResult } from "./tool-loop.js";

type Terms = Parameters<Ability["run"]>[1];

/** An ability before it is bound to a turn, so that the prompt can be shown without one. */
export interface AbilityPlan extends Omit<Ability, "run"> {
  run(input: unknown, terms: Terms, turn: Turn, context: LayerContext): Promise<StepResult> | StepResult;
}

/** Reached through `devices`, or never by a model. */
const unlisted = [
  "set",
  "read",
  "history",
  "explain",
  "automate",
  "scene",
  "learn",
  "report",
  "release",
  "heartbeat",
];
/** The tools that are given their input as plain text. */
const worded: Record<string, { use: string; input(text: string): PlannedCall["input"] }> = {
  recall: { use: "search the person's notes. Input: a few words.", input: (about) => ({ about }) },
  remember: { use: "keep a note. Input: the fact.", input: (said) => ({ op: "remember", said }) },
  message: { use: "send the owner a message. Input: its text.", input: (text) => ({ text }) },
  code: { use: "work out a sum. Input: JavaScript.", input: (source) => ({ source }) },
};
const turnsSearched = 1_000;

const failed = (text: string): StepResult => ({ kind: "failed", text });
const textOf = (input: unknown) =>
  input instanceof Object ? Object.values(input).join(" ") : String(input ?? "");

export function abilitiesFor(
  caller: Caller,
  parts: EngineParts & { roles: Roles },
  skills: Skill[],
): AbilityPlan[] {
  const tools = parts
    .tools()
    .filter(
      ({ name, right, effect }) =>
        !unlisted.includes(name) && parts.roles.can(caller, right ?? (effect === "act" ? "control" : "read")),
    )
    .map(({ name, description: { purpose, when, example } }): AbilityPlan => {
      const words = Object.hasOwn(worded, name) ? worded[name] : undefined;
      return {
        name,
        use: words?.use ?? `${purpose} ${when} Input, like: ${JSON.stringify(example)}`,
        takesObject: !words,
        run: (input, ...rest) =>
          perform([{ tool: name, input: words?.input(textOf(input)) ?? { ...Object(input) } }], ...rest),
      };
    });
  const earlier: AbilityPlan = {
    name: "earlier",
    use: "search older turns of this conversation. Input: a few words.",
    run(input, _terms, { session, runId }) {
      const words = keywords(textOf(input));
      const lines = parts.sessions
        .transcript(session, turnsSearched)
        .filter(({ run }) => run !== runId)
        .map(({ at, said, result }) => `${at.slice(0, 10)} "${said}": ${clip(result?.reply ?? "", 200)}`)
        .map((line) => ({ line, held: words.filter((word) => plain(line).includes(word)).length }));
      const best = lines.filter(({ held }) => held > 0).sort((a, b) => a.held - b.held);
      return {
        kind: "ok",
        text:
          best
            .slice(-3)
            .map(({ line }) => line)
            .join("\n") || "Nothing like that was said.",
      };
    },
  };
  const skill: AbilityPlan = {
    name: "skill",
    use: "load a listed skill. Input: its name.",
    instructs: true,
    run(input) {
      const found = skills.find(({ name }) => plain(name) === plain(textOf(input)));
      return found ? { kind: "ok", text: found.body() } : failed("There is no such skill. Answer with say.");
    },
  };
  return [devices, ...tools, earlier, ...(skills.length > 0 ? [skill] : [])];
}

/** The model writes what a person would say, and the same code as for a person finds the device and reads the number. */
const devices: AbilityPlan = {
  name: "devices",
  use: 'read or change a device. Input: one plain sentence, such as "lowest NAME last night" or "why is the NAME off".',
  async run(input, terms, turn, context) {
    const { language, model } = context;
    const utterance = textOf(input).slice(0, 500);
    const scene = { area: turn.scene.area };
    // A model often gives just the name.
    const named = language.named(utterance, scene);
    const verdict = await language.read(utterance, scene);
    const isBare = named.length > 0 && (verdict?.understanding.kind !== "calls" || verdict.line === "none");
    if (isBare) return perform([{ tool: "read", input: { devices: named } }], terms, turn, context);
    const propose: Propose = async (asked) =>
      model?.propose({ utterance, ...asked, signal: turn.signal }) ?? { line: "none" };
    const understood = verdict?.isSure
      ? verdict.understanding
      : await language.consult(utterance, scene, verdict, propose);
    if (understood?.kind === "calls") return perform(understood.calls, terms, turn, context);
    if (understood?.kind === "question") return failed(understood.question.text);
    return failed(
      understood?.kind === "declined" ? understood.text : "Name one device, and what to do or find out.",
    );
  },
};

async function perform(
  calls: PlannedCall[],
  { trusted, mayAct }: Terms,
  turn: Turn,
  context: LayerContext,
): Promise<StepResult> {
  const acts = calls.filter((call) => !isRead(call, context));
  const done = turn.outcomes.map(({ call }) => call).filter((call) => !isRead(call, context));
  if (acts.length > 0 && !mayAct) return failed("You may only read.");
  // A command is carried out once in a turn, however the model words it.
  if (acts.some((call) => done.some((other) => JSON.stringify(other) === JSON.stringify(call))))
    return failed("That was done already.");
  if (acts.length > 0 && !trusted) {
    if (done.length > 0) return failed("A model that is not trusted took over, and may not act.");
    proposeCalls(turn, context, "I suggest", calls);
    return { kind: "held" };
  }
  const before = turn.outcomes.length;
  await context.call(calls);
  const outcomes = turn.outcomes.slice(before);
  const statuses = outcomes.map(({ result }) => result.status);
  const wentThrough = outcomes.length === calls.length && statuses.every(isSuccess);
  if (turn.ask || statuses.includes("needs_input") || (acts.length > 0 && !wentThrough))
    return { kind: "held" };
  const data = outcomes.flatMap(
    ({ call, result: { status: _status, summary: _summary, at: _at, ...rest } }) =>
      unlisted.includes(call.tool) || Object.hasOwn(worded, call.tool) || !wentThrough
        ? []
        : JSON.stringify(rest),
  );
  const text = [context.language.reply(outcomes, turn.locale), ...data.filter((json) => json !== "{}")].join(
    " ",
  );
  return { kind: wentThrough ? "ok" : "failed", text };
}
