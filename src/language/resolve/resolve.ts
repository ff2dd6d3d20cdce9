/** The one way from a request, whoever read it, to tool calls. */

import { isDeepStrictEqual } from "node:util";
import { devicesOf, isOneOff, type Source } from "../../automation/definition.js";
import { secondMs } from "../../core/duration.js";
import { isActive } from "../../devices/kinds.js";
import { mentions, phraseAt, skip } from "../lexicon.js";
import { namesIn } from "../read/exact.js";
import { commandsInWords } from "../replies/rules.js";
import {
  type Clause,
  has,
  isCommand,
  isIdle,
  isOneOf,
  type Request,
  said,
  spansIn,
  testRoles,
  timeRoles,
  without,
  withSpans,
} from "../request.js";
import type { PlannedCall, Understanding } from "../understanding.js";
import { type Command, resolveCommand, targetOf } from "./commands.js";
import { conditionsOf } from "./conditions.js";
import { askFor, attempt, decline, type SentenceContext, Unsettled } from "./context.js";
import { Draft } from "./draft.js";
import type { Entry } from "./entry.js";
import { findRules } from "./find-rules.js";
import { again, change, type Restated } from "./follow-ups.js";
import { resolveHold } from "./holding.js";
import { lengthOf, timingOf, unitIn, written } from "./lengths.js";
import { endingsOf, manageCall, resolveManaging, rulesOf } from "./managing.js";
import {
  type Outcome,
  resolveCheck,
  resolveCompare,
  resolveHistory,
  resolveRead,
  resolveWhy,
} from "./questions.js";
import { isStaged, opposites, starts, type Task } from "./steps.js";
import { tellingTask } from "./telling.js";
import { isRepeating } from "./triggers.js";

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
  // "Don't do it tonight" is a skip, if anything is set up for then.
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
      : idle(whole, given);
  const tasks: Task[] = [];
  const sources: Source[] = [];
  const outcomes: Outcome[] = [];
  let recent = given.recent;
  const unitMs = unitIn(request, given) ?? unitIn(given.scene.focus?.request ?? [], given);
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

function noteIn(clause: Clause, { catalogue }: SentenceContext): string {
  const note = said(clause, "say");
  const words = catalogue.wordsOf(note);
  return skip(words, 0, "noteLead") > 0 ? note.slice(words[1]?.start) : note;
}

/** The note that the last turn kept, if it did. */
function noteInFocus(context: SentenceContext): string | undefined {
  const [last] = context.scene.focus?.request ?? [];
  return last?.kind === "remember" ? noteIn(last, context) : undefined;
}

/** In "call the bilge pump Old Faithful", the new name begins where the device's own ends. */
function taught(clause: Clause, { catalogue }: SentenceContext): { said: string; means: string } {
  const [phrase, means] = [said(clause, "say"), said(clause, "means")];
  const words = catalogue.wordsOf(means);
  const [name] = namesIn(words, catalogue);
  const isRenaming = clause.spans[0]?.role === "means" && name?.start === skip(words, 0, "determiner");
  const cut = isRenaming ? words[name.end]?.start : undefined;
  return cut
    ? { said: `${means.slice(cut)} ${phrase}`, means: means.slice(0, cut).trim() }
    : { said: phrase, means };
}

function idle(request: Request, context: SentenceContext): Understanding {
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

type Resolved = Task | Outcome | Restated | { source: Source; devices: string[] };

function resolveClause(
  clause: Clause,
  earlier: Task[],
  unitMs: number | undefined,
  context: SentenceContext,
): Resolved {
  const { say, scene, utterance } = context;
  const { kind } = clause;
  const { locale } = say;
  const call = (tool: string, input: PlannedCall["input"], devices: string[] = []) => ({
    calls: [{ tool, input }],
    devices,
  });
  const words = said(clause, "say") || said(clause, "target");
  if (isCommand(clause))
    return asAutomation(clause, context) ?? commandTask(clause, earlier, unitMs, context);
  switch (kind) {
    case "hold":
      return resolveHold(clause, context) ?? { request: [{ ...clause, kind: "set" }] };
    case "tell":
      return tellingTask(clause, context);
    case "again":
      return again(clause, context);
    case "change":
      return change(clause, context);
    case "undo":
      return scene.focus?.undo?.length
        ? { calls: scene.focus.undo, devices: context.recent }
        : decline(say("nothingToUndo"));
    case "read":
      return resolveRead(clause, context);
    case "check":
      return resolveCheck(clause, context);
    case "compare": {
      // "Is it cooler than an hour ago" gets both readings.
      const [then] = spansIn(clause, "than", "at");
      if (!then) return resolveCompare(clause, context);
      const subject = { ...clause, figure: undefined, spans: spansIn(clause, "target") };
      const past = withSpans({ ...subject, kind: "history" }, [{ ...then, role: "at" }]);
      return { request: [{ ...subject, kind: "read" }, past] };
    }
    case "history":
      return resolveHistory(clause, context);
    case "why":
      return (
        attempt(() => resolveWhy(clause, context)) ??
        (rulesOf(clause, context).rules.length > 0
          ? { request: [{ ...clause, kind: "list" }] }
          : resolveWhy(clause, context))
      );
    case "recap":
      return call("explain", { devices: [] });
    case "status":
    case "running":
    case "help":
    case "time":
      return call("report", { about: kind, locale });
    case "list":
    case "due": {
      const found = kind === "due" ? rulesOf(clause, context) : findRules(clause, context);
      const ids = found.rules.map(({ id }) => id);
      const named = has(clause, "target") ? attempt(() => resolveRead(clause, context))?.devices : undefined;
      const input = { about: kind, locale, ids, devices: named ?? (found.isUnnamed ? undefined : []) };
      return {
        ...call("report", JSON.parse(JSON.stringify(input)), named),
        rules: new Set(found.rules.map(({ batch, id }) => batch ?? id)).size === 1 ? ids : [],
      };
    }
    case "release": {
      const named = attempt(() =>
        resolveCommand({ ...clause, kind: "toggle", spans: spansIn(clause, "target") }, context),
      )?.map(({ device }) => device);
      const { rules, isUnnamed } = findRules(clause, context);
      const held = rules.filter((each) => !isUnnamed && context.automations.isHeldBack(each));
      if (held.length > 0) return manageCall("resume", held, context);
      const devices = isUnnamed
        ? []
        : [...new Set([...(named ?? []), ...rules.flatMap(({ definition }) => devicesOf(definition))])];
      if (has(clause, "at", "for", "when") || (!isUnnamed && devices.length === 0)) decline(say("unclear"));
      return call("release", { devices }, devices);
    }
    case "save": {
      const scope = has(clause, "target") ? clause : { ...clause, spans: [] };
      const lights = [...context.catalogue.entries.values()].filter(
        ({ device }) => device.kind === "light" && (!scene.area || device.area === scene.area),
      );
      const devices =
        attempt(() => resolveCommand({ ...scope, kind: "toggle" }, context))?.map(({ device }) => device) ??
        lights.map(({ device }) => device.id);
      const name = said(clause, "say") || askFor("say", say("whatName"), context);
      const isKnown = devices.some(
        (id) => Object.keys(context.automations.parts.registry.state(id)).length > 0,
      );
      return isKnown
        ? { source: context.automations.sceneOf(name, devices), devices }
        : decline(say("noReading"));
    }
    case "remember":
      return call("remember", { op: kind, said: noteIn(clause, context) || words || utterance, locale });
    case "recall":
      return call("recall", { about: words, locale });
    case "forget":
      if (has(clause, "target") && findRules(clause, context).rules.length > 0)
        return { request: [{ kind: "cancel", spans: spansIn(clause, "target") }] };
      if (isOneOf(["all", "last"], clause.figure))
        return call("remember", { op: kind, said: words, locale, which: clause.figure });
      if (!words && !noteInFocus(context)) return { request: [{ kind: "cancel", spans: [] }] };
      return call("remember", { op: kind, said: words || noteInFocus(context), locale });
    case "teach":
      return spansIn(clause, "say").length === 1 && spansIn(clause, "means").length === 1
        ? call("learn", { op: "teach", ...taught(clause, context), locale })
        : decline(say("unclear"));
    case "unlearn":
      return words ? call("learn", { op: "delete", said: words, locale }) : decline(say("unclear"));
    case "phrases":
      return call("learn", { op: "list", locale });
    default: {
      const isOfNote = kind === "cancel" && noteInFocus(context) && findRules(clause, context).isUnnamed;
      if (isOfNote) return { request: [{ kind: "forget", spans: [] }] };
      const resolved = resolveManaging(clause, context);
      return "kind" in resolved ? { request: [resolved] } : resolved;
    }
  }
}

/** "Stop watering", "turn off the frost rule" and "start movie night" are about automations. */
function asAutomation(clause: Clause, context: SentenceContext): Outcome | Restated | undefined {
  const { automations, catalogue } = context;
  const { kind } = clause;
  if (!["on", "off", "stop", "pause", "play"].includes(kind)) return undefined;
  const isAtOnce = without(clause, "target", "old").spans.length === 0;
  const terms = targetOf(clause, context).mentions.flatMap((mention) =>
    mention.terms.filter(({ role }) => role !== "weak"),
  );
  const isWatering =
    (clause.topic === "water" && terms.length === 0) ||
    (terms.length === 1 &&
      terms[0]?.handles.includes("#irrigation") &&
      terms[0].words[0]?.key !== "sprinkler");
  const isEnding = kind === "stop" || kind === "off";
  if (isWatering && isEnding && isAtOnce) {
    const { devices } = automations.watering();
    return {
      calls: [{ tool: "automate", input: { op: "stopDevices", devices, locale: context.say.locale } }],
      devices,
    };
  }
  const endings = kind === "stop" && isAtOnce && terms.length === 0 ? endingsOf(context) : [];
  if (endings.length > 0) return { calls: endings, devices: context.recent };
  // A plain command must not pay for a search of every automation.
  const isDevice = attempt(() => resolveCommand(clause, context)) !== undefined;
  if (automations.engine.table.size === 0 || (isDevice && !isWatering && !has(clause, "at")))
    return undefined;
  const found = rulesOf(clause, context);
  if (found.rules.length === 0 || (terms.length === 0 && !isWatering)) return undefined;
  // "Stop watering the beds every morning" is about the schedule.
  const timing = kind === "stop" ? attempt(() => timingOf(clause, context)) : undefined;
  if (timing && isRepeating(timing) && timing.times.length === 0)
    return manageCall("remove", found.rules, context, { devices: found.devices });
  if (isWatering && (kind === "pause" || kind === "play" || isEnding))
    return { request: [{ ...clause, kind: kind === "play" ? "resume" : "suspend" }] };
  if (isWatering && isAtOnce && !isDevice) return { request: [{ ...clause, kind: "run" }] };
  if (isDevice || found.namesOnlyDevice || (catalogue.lookUp(terms).length > 0 && !found.namesSort))
    return undefined;
  const underWay = found.rules.filter(
    ({ id, definition }) => automations.engine.runs.liveRun(id) || definition.after,
  );
  if (isEnding && underWay.length > 0 && isAtOnce)
    return manageCall(
      underWay.every(({ definition }) => definition.after) ? "remove" : "stop",
      underWay,
      context,
    );
  const isHeld = found.rules.some((each) => automations.isHeldBack(each));
  return {
    request: [
      {
        ...clause,
        kind: kind === "on" || kind === "play" ? (isHeld || kind === "play" ? "resume" : "run") : "suspend",
      },
    ],
  };
}

function commandTask(
  clause: Clause,
  earlier: Task[],
  unitMs: number | undefined,
  context: SentenceContext,
): Task {
  const { say, index, catalogue, automations } = context;
  // The subject of "if it is running, stop the pump" is the pump.
  const moved = attempt(() => resolveCommand(clause, context));
  const watched = earlier
    .at(-1)
    ?.conditions.at(-1)
    ?.entries.map(({ device }) => device.id);
  const isAboutRead = context.index > earlier.length;
  const isFigure = has(clause, "above", "below", "equal", "high", "low");
  const recent = isAboutRead
    ? context.recent
    : isFigure && watched
      ? watched
      : (moved?.map(({ device }) => device) ?? context.recent);
  const conditions = conditionsOf(clause, { ...context, recent });
  const commands =
    conditions.length === 0 && moved ? moved : resolveCommand(clause, context, conditions[0]?.entries);
  // "And again at nine" is the same run.
  const before = earlier.at(-1)?.clause;
  const isRepeat =
    before?.kind === clause.kind && has(clause, "at") && !has(clause, "target", "for", "until", "value");
  // So is a length that opens the sentence: "for ten minutes run this and open that".
  const opening =
    before?.spans[0]?.role === "for" && phraseAt(catalogue.wordsOf(before.spans[0].text), 0, "for");
  const isUnder =
    opening &&
    !clause.link &&
    !has(clause, ...timeRoles) &&
    commands.every((command) => starts(command, context));
  const [length, second] = spansIn(before && (isRepeat || isUnder) ? before : clause, "for");
  const lengths = [length, second].flatMap((span) => (span ? lengthOf(span, context, unitMs) : []));
  if (lengths.length > 1 && lengths.length !== commands.length) decline(say("oneLength"));
  const isExtra = length && mentions(catalogue.wordsOf(length.text), "extra");
  const isUnbounded = ({ device }: Entry) =>
    isActive(device, catalogue.site.state(device.id)) && !automations.parts.safety.timerOf(device.id)?.isRun;
  // What is running with no end needs only one.
  if (
    isExtra &&
    clause.kind === "on" &&
    lengths[0] &&
    conditions.length === 0 &&
    !has(clause, "at", "value") &&
    catalogue.entriesOf(commands.map(({ device }) => device)).every(isUnbounded)
  )
    return {
      clause: without(clause, "for"),
      index,
      commands: opposites(commands, context),
      conditions,
      keys: { after: written(lengths[0]) },
    };
  const timed = commands.map((command, at): Command => {
    const { leftMs = 0, isRun = false } = automations.parts.safety.timerOf(command.device) ?? {};
    // "Another five minutes" of what is running counts from the end that it has.
    const forMs = lengths[at] ?? lengths[0];
    return forMs
      ? { ...command, forMs: forMs + (isExtra && isRun ? Math.round(leftMs / secondMs) * secondMs : 0) }
      : command;
  });
  const task = { clause, index, commands: timed, conditions };
  const isOpenEnded = timed.some(({ forMs }) => !forMs) && !has(clause, "until", "till", "value");
  const isWater = () =>
    clause.topic === "water" || timed.some(({ device }) => automations.watering().devices.includes(device));
  if (clause.manner === "bit" && clause.kind === "on" && isOpenEnded && isWater())
    askFor("for", say("howLong"), context);
  if (clause.manner === "slowly" && !isStaged(task)) askFor("over", say("overHowLong"), context);
  const isNeedless =
    clause.manner === "hint" &&
    timed.every((command) => {
      const device = catalogue.site.device(command.device);
      return (
        device &&
        Object.keys(command.set).length === 1 &&
        starts(command, context) === isActive(device, catalogue.site.state(device.id))
      );
    });
  if (isNeedless) decline(say("nothingMore"));
  return task;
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
