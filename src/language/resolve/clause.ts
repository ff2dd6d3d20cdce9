/** Resolves one clause, by its kind. */
import { devicesOf, type Source } from "../../automation/definition.js";
import { type Claim, isSuspension, ranks } from "../../safety/claim.js";
import { type Clause, has, isCommand, said, spansIn, withSpans } from "../request.js";
import { asAutomation } from "./as-automation.js";
import { commandTask } from "./command-task.js";
import { gatheredBy, resolveCommand } from "./commands.js";
import { askFor, attempt, decline, type SentenceContext } from "./context.js";
import { findRules } from "./find-rules.js";
import { again, change, type Restated } from "./follow-ups.js";
import { resolveHold } from "./holding.js";
import { isOneBatch, manageCall, resolveManaging, rulesOf } from "./managing.js";
import { noteInFocus, resolveMemory } from "./memory.js";
import {
  type Outcome,
  oneCall,
  resolveCheck,
  resolveCompare,
  resolveHistory,
  resolveRead,
  resolveWhy,
} from "./questions.js";
import { managePart } from "./rule-parts.js";
import type { Task } from "./steps.js";
import { tellingTask } from "./telling.js";

interface NewDefinition {
  source: Source;
  devices: string[];
}

type Resolved = Task | Outcome | Restated | NewDefinition;

export function resolveClause(
  clause: Clause,
  earlier: Task[],
  unitMs: number | undefined,
  context: SentenceContext,
): Resolved {
  const { say, scene } = context;
  const { kind } = clause;
  const { locale } = say;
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
        ? {
            calls: scene.focus.undo.map((call) =>
              call.tool === "automate" ? { ...call, input: { ...call.input, locale } } : call,
            ),
            devices: context.recent,
          }
        : decline(say("nothingToUndo"));
    case "read":
      return resolveRead(clause, context);
    case "check":
      return resolveCheck(clause, context);
    case "compare": {
      // A comparison with an earlier time is answered with both readings.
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
      return oneCall("explain", { devices: [] });
    case "status":
    case "running":
    case "help":
    case "time":
      return oneCall("report", { about: kind, locale });
    case "list":
    case "due":
      return resolveList(clause, context);
    case "release":
      return resolveRelease(clause, context);
    case "save":
      return resolveSave(clause, context);
    case "remember":
    case "recall":
    case "forget":
    case "teach":
    case "unlearn":
    case "phrases":
      return resolveMemory(kind, clause, context);
    default: {
      const isOfNote = kind === "cancel" && noteInFocus(context) && findRules(clause, context).isUnnamed;
      if (isOfNote) return { request: [{ kind: "forget", spans: [] }] };
      if (
        kind === "cancel" &&
        gatheredBy(clause, context) &&
        !scene.focus?.rules?.length &&
        !has(clause, "at")
      )
        return { request: [{ ...clause, kind: "stop" }] };
      const resolved = managePart(clause, context) ?? resolveManaging(clause, context);
      return "kind" in resolved ? { request: [resolved] } : resolved;
    }
  }
}

function resolveList(clause: Clause, context: SentenceContext): Outcome {
  const { kind } = clause;
  const { locale } = context.say;
  const found = kind === "due" ? rulesOf(clause, context) : findRules(clause, context);
  const ids = found.rules.map(({ id }) => id);
  const named = has(clause, "target") ? attempt(() => resolveRead(clause, context))?.devices : undefined;
  const devices = named ?? (found.isUnnamed ? undefined : []);
  return {
    ...oneCall("report", { about: kind, locale, ids, ...(devices && { devices }) }, named),
    rules: isOneBatch(found.rules) ? ids : [],
  };
}

/** Hands devices back to their automations, or resumes the automations that were held back. */
function resolveRelease(clause: Clause, context: SentenceContext): Outcome {
  const { say } = context;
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
  return isUnnamed ? releaseAll(context) : oneCall("release", { devices }, devices);
}

/** A profile that waits for its device has no claim on it, so that device has to be named. */
function releaseAll({ automations: { engine, parts } }: SentenceContext): Outcome {
  const awaited = engine.runs.all().flatMap(({ run }) => run.paused?.device ?? []);
  const { claims } = parts.safety;
  const isTakenOver = ({ device, kind }: Claim) =>
    kind && claims.of(device).some(({ rank }) => rank === ranks.person);
  const hasOthers = claims
    .all()
    .some((claim) => !awaited.includes(claim.device) && (isSuspension(claim) || isTakenOver(claim)));
  const lists = awaited.length === 0 ? [[]] : hasOthers ? [awaited, []] : [awaited];
  return { calls: lists.map((devices) => ({ tool: "release", input: { devices } })), devices: awaited };
}

/** Keeps the present state as a scene: of the devices named, or else of the lights in the speaker's room. */
function resolveSave(clause: Clause, context: SentenceContext): NewDefinition {
  const { say, scene } = context;
  const scope = has(clause, "target") ? clause : { ...clause, spans: [] };
  const lights = [...context.catalogue.entries.values()].filter(
    ({ device }) => device.kind === "light" && (!scene.area || device.area === scene.area),
  );
  const devices =
    attempt(() => resolveCommand({ ...scope, kind: "toggle" }, context))?.map(({ device }) => device) ??
    lights.map(({ device }) => device.id);
  const name = said(clause, "say") || askFor("say", say("whatName"), context);
  const isKnown = devices.some((id) => Object.keys(context.automations.parts.registry.state(id)).length > 0);
  return isKnown
    ? { source: context.automations.sceneOf(name, devices), devices }
    : decline(say("noReading"));
}
