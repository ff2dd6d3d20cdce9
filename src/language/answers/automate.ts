/** The tool that sets automations up and changes them. Whatever is stored, changed or removed is read back first. */

import { z } from "zod";
import type { Automation } from "../../automation/automation.js";
import type { Automations } from "../../automation/automations.js";
import { Refused } from "../../automation/calls.js";
import { isOneOff, readDefinition, type Source } from "../../automation/definition.js";
import type { Manage, Managed } from "../../automation/manage.js";
import type { DeviceStep } from "../../automation/step.js";
import { BridleError } from "../../core/errors.js";
import { newId } from "../../core/ids.js";
import { describeProblems } from "../../core/problems.js";
import { listOf } from "../../core/schemas.js";
import { setInput, type ToolCall } from "../../tools/calls.js";
import { type CallContext, defineTool, type ToolOutput } from "../../tools/tool.js";
import { locales } from "../packs.js";
import { dayKeys } from "../read/times.js";
import { namesOf } from "../replies/devices.js";
import { commandInWords, definitionInWords } from "../replies/rules.js";
import { type Say, sayIn } from "../replies/say.js";
import { dayInWords, weekdaysInWords } from "../replies/times.js";
import { inBrief, standingInWords } from "./standing.js";

const weekdays = [...dayKeys.keys()];
const ids = listOf(z.string().max(200));
const source = z.record(z.string(), z.unknown());
export const locale = z.enum(locales).default("en");

const input = z.discriminatedUnion("op", [
  z.strictObject({
    op: z.literal("create"),
    /** Definitions, as the config writes them. */
    sources: z.array(source).max(64),
    /** Commands to send as soon as they are stored. */
    now: z.array(setInput).default([]),
    said: z.string().max(2_000).optional(),
    replaces: ids.optional(),
    locale,
  }),
  z.strictObject({ op: z.literal("stopDevices"), devices: ids, locale }),
  z.strictObject({
    op: z.enum(["run", "pause", "resume", "skip", "next", "stop", "adjust", "edit", "remove", "restore"]),
    ids,
    devices: ids.optional(),
    days: z.array(z.number()).max(366).optional(),
    forMs: z.number().positive().optional(),
    percent: z.number().optional(),
    change: source.optional(),
    isRainDelay: z.boolean().optional(),
    /** The change that `restore` takes back. */
    before: z.string().max(400).optional(),
    /** No word chose among them, so it is read back. */
    isSweeping: z.boolean().optional(),
    locale,
  }),
]);

type Call<Op> = Extract<z.output<typeof input>, { op: Op }>;
type Managing = Exclude<z.output<typeof input>, Call<"create" | "stopDevices">>;
/** `rules` become what "that" means, and `undo` takes the call back. */
type Answer = ToolOutput & { rules?: string[]; undo?: ToolCall[]; approvalId?: string };

const undoing = (ids: string[], before: string, { locale }: Say): ToolCall[] => [
  { tool: "automate", input: { op: "restore", ids, before, locale } },
];

export function automateTool(automations: Automations) {
  return defineTool({
    name: "automate",
    description: {
      purpose:
        "Sets up, changes, pauses or removes what should happen later, on a schedule or on a condition.",
      when: "The person gives a delay, a time, a repeat or a condition.",
      whenNot: "For a change that starts now, even one that lasts for a time: use set.",
      example: { op: "create", sources: [{ at: "06:00", do: { device: "pump", set: "on", for: "20s" } }] },
    },
    input,
    output: z.custom<Answer>(),
    effect: "act",
    right: "automate",
    timeoutMs: "none",
    async run(call, context): Promise<Answer> {
      const say = sayIn(call.locale);
      try {
        if (call.op === "create") return await create(call, context, automations, say);
        if (call.op === "restore") return restore(call, context, automations, say);
        return await (call.op === "stopDevices"
          ? stopDevices(call, context, automations, say)
          : manage(call, context, automations, say));
      } catch (error) {
        if (!(error instanceof BridleError) || error.fault !== "user") throw error;
        return {
          status: "refused",
          summary: say.sentences([refusalInWords(error, automations, say), say("nothingChanged")]),
        };
      }
    },
  });
}

/** A fault in a definition that Bridle itself wrote is no use to the speaker, so it is not quoted. */
function refusalInWords(error: BridleError, { parts: { registry } }: Automations, say: Say): string {
  if (!(error instanceof Refused)) return error.message;
  const { refusal } = error;
  const [name = ""] = "device" in refusal ? namesOf([refusal.device], registry, say) : [];
  if (refusal.code === "too_long") return say("tooLong", name, say.duration(refusal.limitMs));
  if (refusal.code === "not_yours") return say("notYours", refusal.author);
  const keys = {
    no_flow: "amount",
    bad_value: "badValue",
    no_sun: "noSun",
    passed: "passed",
    configured: "configured",
    is_level: "isLevel",
    invalid: "cannotSetUp",
  } as const;
  return say(keys[refusal.code], name);
}

async function create(
  call: Call<"create">,
  context: CallContext,
  automations: Automations,
  say: Say,
): Promise<Answer> {
  const { sources, said, replaces } = call;
  const { registry } = automations.parts;
  const now = call.now.map(
    ({ device, set, for: forMs }): DeviceStep => ({ kind: "device", device, set, for: forMs }),
  );
  const proposal = { batch: newId("batch"), sources, now, said: said ?? "", replaces };
  const { definitions, waitsForClock, isSoNow, conflicts } = automations.proposals.vet(
    proposal,
    context.caller,
  );
  const told = definitions.map((definition) => definitionInWords(definition, automations, say));
  const first =
    now.length > 0 &&
    say(
      "nowDo",
      now.map((step) => commandInWords(step, registry, say)),
    );
  const replaced = automations.proposals.replacedBy(definitions, replaces);
  if (!context.confirmed) {
    const instead = replaced.map(({ definition }) =>
      say("replaces", definitionInWords(definition, automations, say)),
    );
    const notes = [
      waitsForClock && say("waitsForClock"),
      isSoNow && now.length === 0 && say("isSoNow"),
      conflicts.length > 0 && say("conflicts", conflicts),
    ];
    return {
      status: "needs_input",
      summary: say.sentences([first, ...told, ...notes, ...instead, say("shallI")]),
    };
  }
  const { status, summary, ids: rules = [], approvalId } = await automations.create(proposal, context);
  const touched = [...rules, ...replaced.map(({ id }) => id)];
  const undo = undoing(touched, proposal.batch, say);
  if (status !== "ok" || say.locale === "en")
    return {
      status,
      summary,
      approvalId,
      ...(rules.length > 0 && { rules }),
      ...(touched.length > 0 && { undo }),
    };
  return {
    summary: say.sentences([say(rules.length > 0 ? "setUp" : "alreadySetUp"), first, ...told]),
    rules,
    undo,
  };
}

async function stopDevices(
  { devices }: Call<"stopDevices">,
  context: CallContext,
  automations: Automations,
  say: Say,
): Promise<Answer> {
  const { stopped, failed, dropped } = await automations.stopDevices(devices, context);
  const names = (some: string[]) => namesOf(some, automations.parts.registry, say);
  const told = [
    stopped.length > 0 && say("confirmed", say("didStop", names(stopped))),
    failed.length > 0 && say("failed", say("doStop", names(failed))),
    dropped.length > 0 && say("dropped", names(dropped)),
  ];
  return {
    status: failed.length > 0 ? "failed" : "ok",
    summary: say.sentences(told) || say("nothingRunning"),
  };
}

function plainly(some: Automation[], automations: Automations, say: Say): string {
  return inBrief(some, ({ definition }) => definitionInWords(definition, automations, say), say);
}

function awaitingApproval({ approvalId, reason }: Managed, about: string, say: Say): Answer {
  const summary = (say.locale === "en" && reason) || say.sentences([about, say("thatNeedsApproval")]);
  return { status: "needs_approval", summary, approvalId };
}

/** What it would remove is read back first, unless that is one one-off. */
function restore(
  { ids, before }: Managing,
  context: CallContext,
  automations: Automations,
  say: Say,
): Answer {
  const found = automations.undoLog.find(ids, before);
  const [added = [], removed = []] = ["added", "removed"].map((sort) =>
    found.flatMap(({ did, automation }) => (did === sort ? automation : [])),
  );
  const leaving = plainly(added, automations, say);
  if (!context.confirmed && isStanding(added)) {
    const question =
      removed.length > 0
        ? [plainly(removed, automations, say), say("replaces", leaving), say("shallI")]
        : [leaving, say("shallRemove", added.length)];
    return { status: "needs_input", summary: say.sentences(question), rules: ids };
  }
  const change = newId("change");
  const managed = automations.manage({ op: "restore", ids, before }, context, change);
  if (managed.approvalId) return awaitingApproval(managed, leaving, say);
  const { changed } = managed;
  if (changed.length === 0) return { status: "refused", summary: say("nothingToUndo") };
  const back = automations.inBatch(changed);
  const standing = inBrief(back, (each) => standingInWords(each, automations, say), say);
  return {
    summary: say.sentences([
      added.length > 0 && say("cancelled", leaving),
      back.length > 0 && say("restored", standing),
    ]),
    rules: changed,
    undo: undoing(changed, change, say),
  };
}

const isStanding = (list: Automation[]) =>
  list.length > 1 || list.some(({ definition }) => !isOneOff(definition));

function manage(call: Managing, context: CallContext, automations: Automations, say: Say): Answer {
  const { locale, isSweeping, ...terms } = call;
  const { op, devices, days, forMs, change } = terms;
  const { engine, parts } = automations;
  const list = call.ids.map((id) => automations.get(id));
  const plain = (some: Automation[]) => plainly(some, automations, say);
  const names = devices && namesOf(devices, parts.registry, say);
  const before = plain(list);
  // The whole batch stays in focus, even when only one of its automations is changed.
  const batches = list.map(({ batch, id }) => batch ?? id);
  if (op === "remove") for (const { id } of list) automations.removable(id, context.caller);
  // One zone is taken out of a program by pausing it, which loses nothing.
  if (op === "remove" && names) return manage({ ...call, op: "pause" }, context, automations, say);
  if (!context.confirmed) {
    const question =
      op === "remove"
        ? isStanding(list) && say("shallRemove", list.length)
        : isSweeping && say("shallAll", list.length);
    if (question)
      return { status: "needs_input", summary: say.sentences([before, question]), rules: call.ids };
    if (op === "edit") {
      const edited = list.map(({ source: own }) =>
        Object.fromEntries(Object.entries({ ...own, ...change }).filter(([, value]) => value !== null)),
      );
      const told = edited.map((each: Source, at) => {
        const read = readDefinition(each);
        if (!read.ok)
          throw new Refused({ code: "invalid", problems: read.problems }, describeProblems(read.problems));
        const { days: kept = weekdays } = read.value;
        const lost = [...(list[at]?.definition.days ?? weekdays)].filter((day) => ![...kept].includes(day));
        return say.sentences([
          definitionInWords(read.value, automations, say),
          lost.length > 0 && say("noLongerOn", weekdaysInWords(lost, say)),
        ]);
      });
      return {
        status: "needs_input",
        summary: say.sentences([...told, say("replaces", before), say("shallI")]),
        rules: batches,
      };
    }
  }
  const changeId = newId("change");
  const managed = automations.manage(terms as Manage, context, changeId);
  if (managed.approvalId) return awaitingApproval(managed, before, say);
  const { changed, run } = managed;
  if (changed.length === 0 && op !== "run")
    return {
      status: "refused",
      summary: say(op === "resume" ? "nothingPaused" : "nothingRunning"),
    };
  const now = automations.inBatch(changed);
  const standing = inBrief(now, (each) => standingInWords(each, automations, say), say);
  const when = days?.length ? say.list(days.map((day) => dayInWords(day, engine.today(), say))) : say("once");
  const summary = {
    run: () => (run && !["running", "done"].includes(run.status) && run.reason) || say("started", before),
    pause: () =>
      names ? say(forMs ? "pausedSomeFor" : "pausedSome", names, say.duration(forMs ?? 0)) : standing,
    resume: () => say("resumed", standing),
    skip: () => (names ? say("skippedSome", names, when) : say("skipped", when, standing)),
    next: () => standing || say("stoppedRule", before),
    stop: () => say("stoppedRule", before),
    adjust: () => say("adjusted", call.percent ?? 100),
    edit: () => say("changed", plain(now)),
    remove: () => say("cancelled", before),
  }[op as Exclude<typeof op, "restore">]();
  const stop = { tool: "automate", input: { op: "stop", ids: changed, locale } };
  return {
    summary,
    rules: op === "edit" ? batches : changed,
    undo: op === "run" ? [stop] : undoing(changed, changeId, say),
  };
}
