/** The one way from a request, whoever read it, to tool calls. */

import { isDeepStrictEqual } from "node:util";
import { isOneOff, type Source } from "../../automation/definition.js";
import { secondMs } from "../../core/duration.js";
import { commandsInWords } from "../replies/rules.js";
import {
  type Clause,
  has,
  isCommand,
  isIdle,
  type Request,
  said,
  spansIn,
  testRoles,
  without,
  withSpans,
} from "../request.js";
import type { PlannedCall, Understanding } from "../understanding.js";
import { resolveClause } from "./clause.js";
import { type Command, targetOf } from "./commands.js";
import { attempt, decline, type SentenceContext, Unsettled } from "./context.js";
import { Draft } from "./draft.js";
import { findRules } from "./find-rules.js";
import type { Restated } from "./follow-ups.js";
import { unitIn } from "./lengths.js";
import { manageCall, rulesOf } from "./managing.js";
import { noteInFocus } from "./memory.js";
import type { Outcome } from "./questions.js";
import type { Task } from "./steps.js";

const clausesMax = 16;

export function resolve(request: Request, context: SentenceContext): Understanding {
  try {
    return plan({ request }, context);
  } catch (thrown) {
    if (!(thrown instanceof Unsettled)) throw thrown;
    return offerRest(request, thrown, context) ?? thrown.understanding;
  }
}

/** When one part of a sentence is impossible, the rest is offered. */
function offerRest(
  whole: Request,
  { understanding }: Unsettled,
  context: SentenceContext,
): Understanding | undefined {
  const request = whole.flatMap((clause) => {
    const { mentions: listed } = targetOf(clause, context);
    return listed.length < 2 || has(clause, "not") || clause.manner
      ? clause
      : listed.map(({ said: text }) => withSpans(clause, [{ role: "target", text }]));
  });
  if (understanding.kind !== "declined" || request.length < 2 || !request.every(isCommand)) return undefined;
  if (understanding.text === context.say("contradictory")) return undefined;
  const rest = request.filter((clause) => attempt(() => plan({ request: [clause] }, context)));
  const isApart = request.every((clause) =>
    clause.spans.every(({ role }) => ["target", "value", "for", "not"].includes(role)),
  );
  const planned =
    isApart && rest.length > 0 && rest.length < request.length
      ? attempt(() => plan({ request: rest }, context))
      : undefined;
  return planned?.kind === "calls" ? offered(planned, context, understanding.text) : undefined;
}

/** Puts calls to the speaker in place of making them. */
export function offered(
  planned: Understanding & { kind: "calls" },
  context: SentenceContext,
  opening = "",
): Understanding {
  const { say, catalogue, utterance } = context;
  // These are read back by their tool, which asks the same thing better.
  if (
    !opening &&
    planned.calls.every(
      ({ tool, input }) => tool === "automate" && /^(?:create|edit)$/.test(String(input.op)),
    )
  )
    return planned;
  const commands = commandsInWords(planned.calls, catalogue.site, say);
  const question = commands
    ? say("shall", commands)
    : say("didYouMeanIt", utterance.slice(0, 120).replace(/[.?!]+$/, ""));
  return { ...planned, kind: "offer", text: say.sentences([opening, question]) };
}

function plan(
  { request: whole, before = [], replaces, earlier }: Restated,
  given: SentenceContext,
): Understanding {
  const { say } = given;
  if (whole.length > clausesMax) decline(say("tooMuch"));
  const request = whole.filter((clause) => !isIdle(clause)).map(withIfSo);
  const [left] = whole;
  // A "don't" with a time skips whatever is set up for then.
  if (
    request.length === 0 &&
    left?.kind === "leave" &&
    has(left, "at") &&
    rulesOf(left, given).rules.length > 0
  )
    return plan({ request: [{ ...left, kind: "skip" }] }, given);
  const isTakenBack = whole.some((clause) => clause.kind === "leave" && findRules(clause, given).isUnnamed);
  if (request.length === 0)
    return isTakenBack && noteInFocus(given)
      ? plan({ request: [{ kind: "forget", spans: [] }] }, given)
      : resolveIdle(whole, given);
  const tasks: Task[] = [];
  const sources: Source[] = [];
  const outcomes: Outcome[] = [];
  let recent = given.recent;
  const unitMs = unitIn(request, given.scene.focus?.request ?? [], given);
  try {
    for (const [index, clause] of request.entries()) {
      const context = { ...given, recent, index };
      if (has(clause, "odd")) decline(say("odd", said(clause, "odd")));
      const resolved = resolveClause(clause, tasks, unitMs, context);
      if ("request" in resolved)
        return plan({ ...resolved, request: request.toSpliced(index, 1, ...resolved.request) }, given);
      if ("commands" in resolved) tasks.push(resolved);
      else if ("source" in resolved) sources.push(resolved.source);
      else outcomes.push(resolved);
      const devices =
        "commands" in resolved ? resolved.commands.map(({ device }) => device) : resolved.devices;
      if (devices.length > 0) recent = devices;
      if ("source" in resolved) outcomes.push({ calls: [], devices });
    }
    const isNowOnly =
      given.isNowOnly ||
      request.some(({ kind, link }) => kind === "read" || kind === "check" || link === "else");
    const draft = new Draft(tasks, unitMs, isNowOnly, given);
    const now = onePerDevice(draft.now) ?? decline(say("contradictory"));
    sources.push(...draft.sources);
    const created = {
      op: "create",
      sources,
      now: now.map(inputOf),
      said: given.utterance,
      ...(replaces && { replaces }),
      locale: say.locale,
    };
    const moves =
      sources.length > 0
        ? [{ tool: "automate", input: created }]
        : now.map((command) => ({ tool: "set", input: inputOf(command) }));
    const others = outcomes.flatMap(({ calls }) => calls);
    const unread = draft.looked.filter(
      (id) => !others.some(({ input }) => [input.devices].flat().includes(id)),
    );
    const looks =
      moves.length === 0 && unread.length > 0 ? [{ tool: "read", input: { devices: unread } }] : [];
    const calls: PlannedCall[] = isNowOnly
      ? [...before, ...others, ...looks, ...moves]
      : [...before, ...looks, ...moves, ...others];
    const devices = [
      ...tasks.flatMap(({ commands }) => commands.map(({ device }) => device)),
      ...outcomes.flatMap((each) => each.devices),
    ];
    const rules = outcomes.flatMap((each) => each.rules ?? []);
    const isUnmet = draft.looked.length > 0 && moves.length === 0;
    // A correction leaves the request that it corrected for the next to refer to.
    const standing = request.every(({ kind }) => kind === "change" || kind === "undo")
      ? (given.scene.focus?.request ?? [])
      : request;
    const gathered = earlier && { gathered: [...new Set([...earlier, ...devices])] };
    const planned = {
      kind: "calls" as const,
      calls,
      request: standing,
      devices: [...new Set(devices)],
      ...gathered,
      ...(rules.length > 0 && { rules }),
      ...(isUnmet && { isUnmet }),
    };
    return request.some(({ manner }) => manner === "hint") && moves.length > 0
      ? offered(planned, given)
      : planned;
  } catch (thrown) {
    // The answer, or a correction, carries on from the request as it now stands.
    const { understanding } = thrown instanceof Unsettled ? thrown : {};
    if (understanding?.kind === "question" && understanding.question.request.length === 0)
      understanding.question.request = request;
    if (understanding?.kind === "declined") understanding.request ??= request;
    throw thrown;
  }
}

/** The "if so" after a question is that question's test. */
function withIfSo(clause: Clause, at: number, request: Request): Clause {
  const asked = request[at - 1];
  if (asked?.kind !== "check" || !has(clause, "if") || has(clause, ...testRoles)) return clause;
  const test = [{ role: "if" as const, text: said(asked, "target") }, ...spansIn(asked, ...testRoles)];
  return { ...clause, spans: [...without(clause, "if").spans, ...test] };
}

function resolveIdle(request: Request, context: SentenceContext): Understanding {
  const { say } = context;
  const left = request.find(({ kind }) => kind === "leave");
  if (!left)
    return {
      kind: "nothing",
      text: say(request.some(({ kind }) => kind === "thanks") ? "welcome" : "nothing"),
      isOpen: true,
    };
  // "Don't turn it on" and "never mind" call off what was to happen once.
  const { rules, isUnnamed } = rulesOf(left, context);
  const isPending =
    rules.length === 1 &&
    !isUnnamed &&
    rules.every(({ definition }) => isOneOff(definition) && !definition.now);
  return isPending
    ? { kind: "calls", request, ...manageCall("remove", rules, context) }
    : { kind: "nothing", text: say("leftAlone") };
}

function inputOf({ device, set, forMs, sweeping }: Command): PlannedCall["input"] {
  return { device, set, ...(forMs && { for: `${forMs / secondMs}s` }), ...(sweeping && { sweeping }) };
}

/** Undefined if two commands want different things of one device at the same time. */
function onePerDevice(commands: Command[]): Command[] | undefined {
  const merged = new Map<string, Command>();
  for (const command of commands) {
    // A robot must stop to go home.
    if (command.set.activity === "returning" && merged.get(command.device)?.set.activity === "idle")
      merged.delete(command.device);
    const earlier = merged.get(command.device);
    const set = { ...earlier?.set, ...command.set };
    if (earlier) {
      const differs = Object.entries(earlier.set).some(
        ([field, value]) => !isDeepStrictEqual(set[field], value),
      );
      const setsWhileOff = set.on === false && Object.keys(set).length > 1;
      if (differs || setsWhileOff || (earlier.forMs && command.forMs && earlier.forMs !== command.forMs))
        return undefined;
    }
    merged.set(command.device, { ...earlier, ...command, set });
  }
  return [...merged.values()];
}
