import { LRUCache } from "lru-cache";
import { dayMs, formatDuration, hourMs, minuteMs } from "../../core/duration.js";
import { BridleError } from "../../core/errors.js";
import { newId } from "../../core/ids.js";
import { powerState } from "../../devices/kinds.js";
import { Catalogue } from "../../language/resolver/catalogue.js";
import { readWhen } from "../../language/when/when.js";
import { guardsEntry } from "../../safety/approval-policy.js";
import type { ToolStatus } from "../../tools/calls.js";
import type { CallContext } from "../../tools/tool.js";
import type { Automations, Proposal } from "../automations.js";
import { isLevel, isOneOff } from "../definition.js";
import { listed } from "../describe.js";
import type { Automation } from "../shelf.js";
import { hasSlots } from "../triggers/slots.js";
import { amend } from "./amend.js";
import type { Command } from "./draft.js";
import { type Finding, findAutomations } from "./find.js";
import { byNextRun, inBrief, lengthOf, manage } from "./manage.js";
import { unclear } from "./moments.js";
import { planRules, type Rule } from "./plan.js";
import { type ManagingOp, plainly, type Request, requestsIn } from "./requests.js";

const questionOpenMs = 5 * minuteMs;
const thatKeptMs = hourMs;
const corrects = /\b(?:instead|actually|rather|i meant?|make (?:that|it)|change (?:that|it))\b/i;

/** What a session last said about automations, until it moves on to a device. */
interface Thread {
  atMs: number;
  /** The rules last spoken, whether or not they could be set up. */
  rules?: Rule[];
  said?: string;
  /** What "that" means. */
  batch?: string;
  /** Read back and waiting for a yes. `call` tells it from any other. */
  readBack?: { call: string; proposal: Proposal };
  /** A reply ended in a question, which a few words may answer. */
  asked?: "time" | { op: ManagingOp; among: string[] };
}

export interface Answer {
  status: ToolStatus;
  summary: string;
}

/** The conversation about automations: read-backs, corrections, "that" and "which one?". */
export class Dialogue {
  private readonly threads = new LRUCache<string, Thread>({ max: 200 });
  private knownCatalogue: Catalogue | undefined;

  constructor(private readonly automations: Automations) {
    automations.parts.safety.gate.on("outcome", (_outcome, { session, key }) => {
      const batch = session === undefined ? undefined : this.threads.get(session)?.batch;
      if (session !== undefined && !(batch && key?.startsWith(batch))) this.threads.delete(session);
    });
  }

  /** The call that an utterance means, if it is about an automation that exists or has just been spoken of. */
  claim(utterance: string): Record<string, unknown> | undefined {
    const { shelf } = this.automations.engine;
    const isIdle = shelf.size === 0 && this.threads.size === 0;
    if (utterance.length > 200 || (isIdle && !/next/i.test(utterance))) return undefined;
    const said = plainly(utterance);
    const threads = [...this.threads.keys()].flatMap((session) => this.threadOf(session) ?? []);
    const request = requestsIn(said).find((each) => this.isMeant(each, threads));
    if (request)
      return {
        op: request.op,
        said: utterance,
        about: request.about,
        ...(request.when && { when: request.when }),
      };
    for (const { asked, readBack, rules = [], atMs } of threads) {
      if (this.ageMs(atMs) > questionOpenMs) continue;
      if ((asked === "time" || readBack) && amend(rules, said))
        return { op: "change", said: utterance, when: said };
      if (typeof asked !== "object" || !/^(the|both|all)\b/.test(said)) continue;
      const { automations } = this.find(said, this.byIds(asked.among));
      if (automations.length > 0) return { op: asked.op, said: utterance, about: said };
    }
    return undefined;
  }

  create(
    said: string,
    spoken: { when: string[]; commands: Command[] }[],
    context: CallContext,
  ): Promise<Answer> {
    const { registry } = this.automations.parts;
    const rules = spoken.map(({ when: phrases, commands }): Rule => {
      const moved = commands.flatMap(({ device }) => registry.device(device) ?? []);
      const when = readWhen(phrases, { catalogue: this.catalogue(), area: context.area, moved });
      if ("problem" in when) throw unclear(when.problem);
      // In "open it when the soil drops below 30 for five minutes", the minutes are the run's.
      const last = when.conditions.at(-1);
      const endsUtterance = plainly(said).endsWith(plainly(phrases.at(-1) ?? ""));
      if (last?.mayTimeRun && endsUtterance && !commands.some((command) => command.for)) {
        when.durationMs = last.heldMs;
        last.heldMs = undefined;
      }
      return { when, commands };
    });
    const earlier = this.threadOf(context.session);
    const targets = (list: Rule[] = []) =>
      list.flatMap(({ commands }) => commands.map(({ device, set }) => JSON.stringify([device, set]))).join();
    const isCorrection = corrects.test(said) && targets(earlier?.rules) === targets(rules);
    return this.propose(
      JSON.stringify(spoken),
      rules,
      said,
      isCorrection ? earlier?.batch : undefined,
      context,
    );
  }

  change(when: string, context: CallContext): Promise<Answer> {
    const thread = this.threadOf(context.session);
    const rules = thread?.rules && amend(thread.rules, when);
    if (!rules) throw unclear("I am not sure what to change. Say the whole of it again.");
    return this.propose(when, rules, thread.said ?? when, thread.batch, context);
  }

  list(about: string): Answer {
    const { automations } = this;
    const { safety, registry } = automations.parts;
    const found = this.find(about, automations.engine.shelf.all());
    const inOrder = byNextRun(found.automations, automations).map(({ automation }) => automation);
    const timers = safety
      .timers()
      .slice(0, 5)
      .map(
        ({ device, leftMs }) =>
          `${registry.device(device)?.name ?? device} has ${formatDuration(leftMs)} left`,
      );
    const told =
      inBrief(inOrder, (automation) => automations.inWords(automation)) ||
      `Nothing is set up${found.isUnnamed ? "" : " for that"}.`;
    return { status: "ok", summary: timers.length > 0 ? `${told} ${listed(timers)}.` : told };
  }

  async manage(
    op: ManagingOp,
    about: string,
    when: string | undefined,
    context: CallContext,
  ): Promise<Answer> {
    const { automations } = this;
    const thread = this.threadOf(context.session);
    const asked =
      typeof thread?.asked === "object" && thread.asked.op === op && this.ageMs(thread.atMs) <= questionOpenMs
        ? thread.asked
        : undefined;
    const amongAsked = asked && this.find(about, this.byIds(asked.among));
    const found = amongAsked?.automations.length ? amongAsked : this.find(about, this.candidates(op));
    const meansThat =
      found.isUnnamed &&
      !found.wantsAll &&
      !asked &&
      op !== "next" &&
      (!found.namesSort || /\b(that|this|last)\b/.test(about));
    const that = meansThat ? automations.inBatch(thread?.batch) : [];
    if (op === "cancel" && meansThat && !found.namesSort && that.length === 0)
      return this.endTimedRuns(context);
    const list = that.length > 0 && !thread?.readBack ? that : found.automations;
    const tell = (automation: Automation) => automations.describer.definition(automation.definition);
    if (list.length === 0) {
      return {
        status: op === "next" ? "ok" : "refused",
        summary:
          op === "next"
            ? "Nothing is due."
            : `Nothing like that is ${op === "resume" ? "paused" : "set up"}. ${this.list("").summary.replace("Nothing is set up.", "")}`.trim(),
      };
    }
    const isOne = new Set(list.map(({ batch, id }) => batch ?? id)).size === 1;
    if (!isOne && op === "cancel" && !found.wantsAll) {
      this.remember(context, { ...thread, asked: { op, among: list.map(({ id }) => id) } });
      return { status: "refused", summary: `Which one? ${inBrief(list, tell)}` };
    }
    const isSweeping = !isOne && (op === "cancel" || (found.isUnnamed && (op === "skip" || op === "pause")));
    if (isSweeping && !context.confirmed) {
      return {
        status: "needs_input",
        summary: `${inBrief(list, tell)} Shall I ${op} all ${list.length}? Say yes or no.`,
      };
    }
    const summary = manage(op, list, when, context.caller, automations);
    this.remember(context, { batch: isOne ? list[0]?.batch : undefined });
    return { status: "ok", summary };
  }

  /** Stores only what was read back: a yes takes up the proposal as it was, however the clock has moved since. */
  private async propose(
    call: string,
    rules: Rule[],
    said: string,
    replaces: string | undefined,
    context: CallContext,
  ): Promise<Answer> {
    const { automations } = this;
    const heard = this.threadOf(context.session)?.readBack;
    if (context.confirmed && heard?.call === call) {
      this.remember(context, { rules, said, batch: heard.proposal.batch });
      return automations.create(heard.proposal, context);
    }
    this.remember(context, { rules, said, batch: replaces, asked: "time" });
    const { sources, now, notes } = planRules(rules, automations.parts);
    const proposal = { batch: newId("batch"), sources, now, said, replaces };
    const { summary } = automations.vet(proposal, context.caller);
    this.remember(context, { rules, said, batch: replaces, readBack: { call, proposal } });
    const instead = automations.inBatch(replaces).length > 0 ? ["That replaces the last one."] : [];
    return {
      status: "needs_input",
      summary: [summary, ...notes, ...instead, "Shall I? Say yes or no."].join(" "),
    };
  }

  /** After "run it for ten minutes", "cancel that" ends the run. */
  private async endTimedRuns(context: CallContext): Promise<Answer> {
    const { safety, registry, executor } = this.automations.parts;
    const running = safety
      .timers()
      .filter(({ session, isRun }) => isRun && session !== undefined && session === context.session);
    const device = running.length === 1 ? registry.device(running[0]?.device ?? "") : undefined;
    const set = device && device.kind !== "cover" && !guardsEntry(device) && powerState(device, "off");
    if (set) return executor.run({ tool: "set", input: { device: device.id, set } }, context);
    return { status: "refused", summary: `Say which one to cancel. ${this.list("").summary}` };
  }

  private isMeant({ op, about, when, needsSort }: Request, threads: Thread[]): boolean {
    if (op === "change") return threads.some(({ rules }) => rules && amend(rules, when ?? ""));
    const { automations, isUnnamed, namesSort, wantsAll } = this.find(about, this.candidates(op));
    if (op === "next") return isUnnamed || automations.length > 0;
    if (automations.length === 0) return false;
    if (op === "cancel" && isUnnamed && !namesSort && !wantsAll) {
      return (
        !needsSort &&
        threads.some(({ batch, readBack }) => !readBack && this.automations.inBatch(batch).length > 0)
      );
    }
    if (!needsSort || namesSort) return true;
    if (isUnnamed) return false;
    const isByName = automations.some(
      ({ definition }) => definition.name && plainly(definition.name) === about.replace(/^the /, ""),
    );
    const isActivity = /^(?:the |all )?(?:watering|irrigation|dosing|feeding|misting)$/.test(about);
    return (
      isByName || (op === "resume" && isActivity) || (op === "pause" && isActivity && this.isDaysLong(when))
    );
  }

  private isDaysLong(when: string | undefined): boolean {
    try {
      return (
        when !== undefined && (!when.startsWith("for") || (lengthOf(when, this.automations) ?? 0) >= dayMs)
      );
    } catch (error) {
      if (error instanceof BridleError) return false;
      throw error;
    }
  }

  private candidates(op: ManagingOp): Automation[] {
    return this.automations.engine.shelf.all().filter(({ definition, state }) => {
      if (op === "resume") return state.paused || state.skipNext || state.skipDates;
      // Skipping a day must not lift a rule that guards against a leak.
      const isTimed = hasSlots(definition) || definition.every || (isLevel(definition) && !definition.while);
      return op !== "skip" || (isTimed && (!isOneOff(definition) || definition.date !== undefined));
    });
  }

  private find(about: string, among: Automation[]): Finding {
    return findAutomations(about, among, this.catalogue(), this.automations.parts);
  }

  private byIds(ids: string[]): Automation[] {
    return ids.flatMap((id) => this.automations.engine.shelf.get(id) ?? []);
  }

  private catalogue(): Catalogue {
    const { registry } = this.automations.parts;
    if (this.knownCatalogue?.version !== registry.version) this.knownCatalogue = new Catalogue(registry);
    return this.knownCatalogue;
  }

  private ageMs(atMs: number): number {
    return this.automations.parts.timeline.nowMs() - atMs;
  }

  private threadOf(session = ""): Thread | undefined {
    const thread = this.threads.peek(session);
    const isPending = this.automations.inBatch(thread?.batch).some(({ definition }) => isOneOff(definition));
    return thread && (isPending || this.ageMs(thread.atMs) <= thatKeptMs) ? thread : undefined;
  }

  private remember({ session = "" }: CallContext, thread: Omit<Thread, "atMs">): void {
    this.threads.set(session, { ...thread, atMs: this.automations.parts.timeline.nowMs() });
  }
}
