import { dayMs, formatDuration, hourMs, minuteMs } from "../../core/duration.js";
import { newId } from "../../core/ids.js";
import type { Device } from "../../devices/device.js";
import { powerState } from "../../devices/kinds.js";
import { Catalogue } from "../../language/resolver/catalogue.js";
import { readWhen } from "../../language/when/when.js";
import { guardsEntry } from "../../safety/approval-policy.js";
import type { ToolStatus } from "../../tools/calls.js";
import type { CallContext } from "../../tools/tool.js";
import type { Automations } from "../automations.js";
import { isLevel, isOneOff } from "../definition.js";
import { listed } from "../describe.js";
import type { Automation } from "../shelf.js";
import { hasSlots } from "../triggers/slots.js";
import { inWords } from "../views.js";
import { amend } from "./amend.js";
import type { Command } from "./draft.js";
import { type Finding, findAutomations, namesSortIn } from "./find.js";
import { byNextRun, inBrief, manage } from "./manage.js";
import { unclear } from "./moments.js";
import { planRules, type Rule } from "./plan.js";
import {
  isDaysLong,
  type ManagingOp,
  plainly,
  type Request,
  requestsIn,
  withoutRemarks,
} from "./requests.js";
import { type Thread, Threads } from "./threads.js";

const questionOpenMs = 5 * minuteMs;
const thatKeptMs = hourMs;
const claimedLengthMax = 200;
const corrects = /\b(?:instead|actually|rather|i meant?|make (?:that|it)|change (?:that|it))\b/i;
const activity = /^(?:the |all )?(?:watering|irrigation|dosing|feeding|misting)$/;

export interface Answer {
  status: ToolStatus;
  summary: string;
}

/** The conversation about automations: read-backs, corrections, "that" and "which one?". */
export class Dialogue {
  private readonly threads: Threads;
  private knownCatalogue: Catalogue | undefined;

  constructor(private readonly automations: Automations) {
    this.threads = new Threads(automations.parts);
  }

  /** The call that an utterance means, if it is about an automation that exists or has just been spoken of. */
  claim(utterance: string): Record<string, unknown> | undefined {
    const threads = this.threads.all().filter((thread) => this.isFresh(thread));
    const isIdle = this.automations.engine.shelf.size === 0 && threads.length === 0;
    if (utterance.length > claimedLengthMax || (isIdle && !/next/i.test(utterance))) return undefined;
    const said = plainly(utterance);
    const { op, about, when } =
      requestsIn(withoutRemarks(utterance)).find((each) => this.isMeant(each, threads)) ?? {};
    if (op) return { op, said: utterance, about, ...(when && { when }) };
    for (const thread of threads.filter((each) => this.threads.ageMs(each) <= questionOpenMs)) {
      const { wantsTime, readBack, rules = [], among = [] } = thread;
      if ((wantsTime || readBack) && amend(rules, said)) return { op: "change", said: utterance, when: said };
      const isChoice =
        /^(the|both|all)\b/.test(said) && this.find(said, this.byIds(among)).automations.length > 0;
      if (isChoice) return { op: "cancel", said: utterance, about: said };
    }
    return undefined;
  }

  create(
    said: string,
    spoken: { when: string[]; commands: Command[] }[],
    context: CallContext,
  ): Promise<Answer> {
    const { registry } = this.automations.parts;
    let watched: string[] | undefined;
    const rules = spoken.map(({ when: phrases, commands }): Rule => {
      const moved = commands.flatMap(({ device }) => registry.device(device) ?? []);
      const when = readWhen(phrases, { catalogue: this.catalogue(), area: context.area, moved, watched });
      if ("problem" in when) throw unclear(when.problem);
      const last = when.conditions.at(-1);
      watched = last?.devices ?? watched;
      // In "open it when the soil drops below 30 for five minutes", the minutes are the run's.
      const endsUtterance = plainly(said).endsWith(plainly(phrases.at(-1) ?? ""));
      if (last?.mayTimeRun && endsUtterance && !commands.some((command) => command.for)) {
        when.durationMs = last.heldMs;
        last.heldMs = undefined;
      }
      return { when, commands };
    });
    const earlier = this.threadOf(context);
    const targets = (list: Rule[] = []) =>
      JSON.stringify(list.flatMap(({ commands }) => commands.map(({ device, set }) => [device, set])));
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
    const thread = this.threadOf(context);
    const rules = thread?.rules && amend(thread.rules, when);
    if (!rules) throw unclear("I am not sure what to change. Say the whole of it again.");
    return this.propose(when, rules, thread.said ?? when, thread.batch, context);
  }

  list(about: string): Answer {
    const { automations } = this;
    const { safety, registry } = automations.parts;
    const found = this.find(about, automations.engine.shelf.all());
    const inOrder = byNextRun(found.automations, automations).map(({ automation }) => automation);
    const told =
      inBrief(inOrder, (each) => inWords(each, automations)) ||
      `Nothing is set up${found.isUnnamed ? "" : " for that"}.`;
    const timers = safety
      .timers()
      .slice(0, 5)
      .map(
        ({ device, leftMs }) =>
          `${registry.device(device)?.name ?? device} has ${formatDuration(leftMs)} left`,
      );
    return { status: "ok", summary: timers.length > 0 ? `${told} ${listed(timers)}.` : told };
  }

  async manage(
    op: ManagingOp,
    about: string,
    when: string | undefined,
    context: CallContext,
  ): Promise<Answer> {
    const { automations } = this;
    const thread = this.threadOf(context);
    const isAsked = op === "cancel" && thread?.among && this.threads.ageMs(thread) <= questionOpenMs;
    const chosen = isAsked ? this.find(about, this.byIds(thread.among ?? [])) : undefined;
    const found = chosen?.automations.length ? chosen : this.find(about, this.candidates(op));
    const isBare = found.isUnnamed && !found.wantsAll && !isAsked && op !== "next";
    const meansThat =
      isBare && (/\b(that|this|it|last)\b/.test(about) || (op === "cancel" && !found.namesSort));
    const that = meansThat && !thread?.readBack ? automations.inBatch(thread?.batch) : [];
    if (op === "cancel" && meansThat && !found.namesSort && that.length === 0)
      return this.endTimedRun(context);
    const guessed = op === "cancel" && found.guess ? [found.guess] : [];
    const list = that.length > 0 ? that : [...found.automations, ...guessed];
    if (list.length === 0) {
      if (op === "next") return { status: "ok", summary: "Nothing is due." };
      return { status: "refused", summary: `Nothing like that is ${op === "resume" ? "paused" : "set up"}.` };
    }
    const told = () => inBrief(list, ({ definition }) => automations.describer.definition(definition));
    const isOne = new Set(list.map(({ batch, id }) => batch ?? id)).size === 1;
    if (!isOne && op === "cancel" && !found.wantsAll) {
      this.threads.set(context.session, { among: list.map(({ id }) => id) });
      return { status: "refused", summary: `Which one? ${told()}` };
    }
    const isSweeping = !isOne && (op === "cancel" || (found.isUnnamed && (op === "skip" || op === "pause")));
    if ((isSweeping || guessed.length > 0) && !context.confirmed) {
      const which = list.length > 1 ? `all ${list.length}` : "that one";
      return { status: "needs_input", summary: `${told()} Shall I ${op} ${which}? Say yes or no.` };
    }
    const summary = manage(op, list, when, context.caller, automations);
    const batch = isOne ? list[0]?.batch : undefined;
    if (batch !== thread?.batch || op === "cancel") this.threads.set(context.session, { batch });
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
    const { automations, threads } = this;
    const { session, caller, confirmed } = context;
    const heard = this.threadOf(context)?.readBack;
    if (confirmed && heard?.call === call) {
      threads.set(session, { rules, said, batch: heard.proposal.batch });
      return automations.create(heard.proposal, context);
    }
    threads.set(session, { rules, said, batch: replaces, wantsTime: true });
    const { sources, now, notes } = planRules(rules, automations.parts);
    const proposal = { batch: newId("batch"), sources, now, said, replaces };
    const { summary } = automations.vet(proposal, caller);
    threads.set(session, { rules, said, batch: replaces, readBack: { call, proposal } });
    const instead = automations.inBatch(replaces).length > 0 ? ["That replaces the last one."] : [];
    return {
      status: "needs_input",
      summary: [summary, ...notes, ...instead, "Shall I? Say yes or no."].join(" "),
    };
  }

  /** After "run it for ten minutes", "cancel that" ends the run. */
  private async endTimedRun(context: CallContext): Promise<Answer> {
    const { safety, registry, executor, language } = this.automations.parts;
    const running = safety
      .timers()
      .filter(({ session, isRun }) => isRun && session !== undefined && session === context.session);
    const device = running.length === 1 ? registry.device(running[0]?.device ?? "") : undefined;
    const set = device && device.kind !== "cover" && !guardsEntry(device) && powerState(device, "off");
    if (!set) return { status: "refused", summary: `Say which one to cancel. ${this.list("").summary}` };
    const call = { tool: "set", input: { device: device.id, set } };
    const result = await executor.run(call, context);
    return { ...result, summary: language.reply([{ call, result }], "en") };
  }

  private isMeant(request: Request, threads: Thread[]): boolean {
    const { op, about, when, needsSort, isOfPending } = request;
    if (needsSort && !this.namesAutomation(request)) return false;
    const found = this.find(
      about,
      op === "change" ? this.automations.engine.shelf.all() : this.candidates(op),
    );
    const { automations, isUnnamed, namesSort, wantsAll } = found;
    if (op === "change") {
      const isAbout = ({ batch }: Thread) =>
        about === "" || (namesSort && automations.some((each) => each.batch === batch));
      return threads.some((thread) => isAbout(thread) && amend(thread.rules ?? [], when ?? ""));
    }
    if (op === "next") return isUnnamed || automations.length > 0;
    if (automations.length === 0) return op === "cancel" && !needsSort && found.guess !== undefined;
    if (op === "cancel" && isUnnamed && !namesSort && !wantsAll) {
      return (
        !needsSort &&
        threads.some(({ batch, readBack }) => !readBack && this.automations.inBatch(batch).length > 0)
      );
    }
    return !isOfPending || automations.every(({ definition }) => isOneOff(definition));
  }

  /** Asked before any search, since every "turn off the lamp" has the form of a pause. */
  private namesAutomation({ op, about, when }: Request): boolean {
    // "Pause watering for ten minutes" is about the valve that is open now.
    if (activity.test(about) && (op === "resume" || (op === "pause" && isDaysLong(when)))) return true;
    const name = about.replace(/^the /, "");
    const { registry } = this.automations.parts;
    const isNamed = ({ definition }: Automation) => definition.name?.toLowerCase() === name;
    const isDevice = ({ name: own, aliases }: Device) =>
      [own, ...aliases].some((label) => label.toLowerCase().includes(name));
    return (
      (namesSortIn(about) || this.automations.engine.shelf.all().some(isNamed)) &&
      !registry.devices().some(isDevice)
    );
  }

  private candidates(op: ManagingOp): Automation[] {
    return this.automations.engine.shelf.all().filter(({ definition, state }) => {
      if (op === "resume") return state.paused || state.skipNext || state.skipDates;
      // Skipping a day must not lift a rule that guards against a leak.
      return (
        op !== "skip" ||
        hasSlots(definition) ||
        definition.every ||
        (isLevel(definition) && !definition.while)
      );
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

  private isFresh(thread: Thread): boolean {
    const ageMs = this.threads.ageMs(thread);
    const isPending = () =>
      this.automations.inBatch(thread.batch).some(({ definition }) => isOneOff(definition));
    return ageMs <= thatKeptMs || (ageMs <= dayMs && isPending());
  }

  private threadOf({ session }: CallContext): Thread | undefined {
    const thread = this.threads.get(session);
    return thread && this.isFresh(thread) ? thread : undefined;
  }
}
