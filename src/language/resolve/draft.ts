/** From the tasks of one sentence to commands for now and definitions for later. */
import { isDeepStrictEqual } from "node:util";
import type { Source } from "../../automation/definition.js";
import { truthOf } from "../../automation/truth.js";
import { hourMs } from "../../core/duration.js";
import type { Expression } from "../../devices/condition.js";
import { emptyTiming, type Timing } from "../read/times.js";
import { has, said } from "../request.js";
import type { Command } from "./commands.js";
import { joined, negated, type SaidCondition, sourceOf } from "./conditions.js";
import { decline, type SentenceContext } from "./context.js";
import { formatLength, timingOf } from "./lengths.js";
import { isStaged, opposites, starts, stepOf, stepsOf, type Task } from "./steps.js";
import { isRepeating, limitsOf, type Start, triggersOf } from "./triggers.js";

/** A run that waits for a reading also has a length, which the gate holds if the reading is lost. */
const runMaxMs = 2 * hourMs;
/** A wait inside a spoken rule is taken up again after a restart that is no longer than this. */
const resumeWithin = "15 minutes";

/** Tasks that follow on from each other, under the time and conditions of the whole. */
interface Chain {
  tasks: [Task, ...Task[]];
  timing: Timing;
  conditions: SaidCondition[];
}

const isUntimed = (timing: Timing) => isDeepStrictEqual(timing, emptyTiming());
const devicesOf = ({ commands }: Task) => commands.map(({ device }) => device).join();

export class Draft {
  readonly sources: Source[] = [];
  readonly now: Command[] = [];
  /** The devices whose readings were looked at, and found not to call for anything. */
  readonly looked: string[] = [];
  private lastStart: (Start & { devices: string }) | undefined;
  /** What the last "if" found, for an "otherwise". */
  private lastTruth: boolean | undefined;

  /** With `isNowOnly`, an "if" is looked at once and sets up no rule. */
  constructor(
    tasks: Task[],
    private readonly unitMs: number | undefined,
    private readonly isNowOnly: boolean,
    private context: SentenceContext,
  ) {
    for (const chain of shareTimesAndConditions(this.chainsOf(tasks))) {
      this.context = { ...context, index: chain.tasks[0].index };
      this.plan(chain);
    }
  }

  private chainsOf(tasks: Task[]): Chain[] {
    const chains: Chain[] = [];
    for (const task of tasks) {
      const timing = { ...timingOf(task.clause, { ...this.context, index: task.index }), ...task.timing };
      const chain = chains.at(-1);
      const last = chain?.tasks.at(-1);
      const { delayMs, delayFrom, ...rest } = timing;
      // What it counts from was set up in an earlier turn, and may be hours away.
      if (delayFrom && !chain && this.context.scene.focus?.rules?.length)
        decline(this.context.say("inexact", said(task.clause, "at")));
      const isTimed =
        last?.commands.some(({ forMs }) => forMs) ||
        (last && isStaged(last)) ||
        last?.conditions.some(({ lead }) => lead === "till");
      const hasOwnStart = !isUntimed(rest) && chain && (!isUntimed(chain.timing) || !isTimed || rest.end);
      const hasOwnRule = task.conditions.some(({ lead }) => lead !== "till");
      const isEnd =
        task.commands.length > 0 &&
        task.commands.every((command) => starts(command, this.context) === false && !command.forMs);
      if (isEnd && last?.keys?.after && isUntimed(timing) && devicesOf(task) === devicesOf(last)) continue;
      const follows =
        task.clause.link === "then" ||
        delayFrom !== undefined ||
        (isEnd && isTimed && last && isUntimed(timing) && devicesOf(task) === devicesOf(last));
      if (
        !chain ||
        !last ||
        !follows ||
        hasOwnStart ||
        hasOwnRule ||
        (!isTimed && !delayMs && chain.tasks.length === 1)
      ) {
        chains.push({ tasks: [task], timing, conditions: task.conditions });
        continue;
      }
      // An off straight after a timed run of the same devices only repeats that run's end.
      if (
        isEnd &&
        !delayMs &&
        devicesOf(task) === devicesOf(last) &&
        !has(last.clause, "over") &&
        last.commands.every((command) => starts(command, this.context))
      )
        continue;
      if (!isUntimed(rest)) chain.timing = rest;
      if (delayFrom === "start") {
        const isPlainRun = !isStaged(last) && !last.conditions.some(({ lead }) => lead === "till");
        if (!isPlainRun) decline(this.context.say("twoRules"));
        chain.tasks.splice(-1, 1, { ...last, isOverlapped: true });
      }
      if (delayMs)
        chain.tasks.push({ ...task, commands: [], conditions: [], steps: [{ wait: formatLength(delayMs) }] });
      chain.tasks.push(task);
    }
    return chains;
  }

  private plan(chain: Chain): void {
    const { tasks, timing, conditions } = chain;
    const [first] = tasks;
    if (first.clause.link === "else" && this.lastTruth !== undefined) {
      if (!this.lastTruth)
        this.plan({
          ...chain,
          tasks: [{ ...first, clause: { ...first.clause, link: undefined } }],
          conditions: [],
        });
      return;
    }
    const waited = conditions.find(({ lead }) => lead === "when" || lead === "while");
    const isClocked =
      (timing.times.length > 0 && !timing.isFrom && !timing.end) || timing.everyMs !== undefined;
    const looks = conditions.some(({ lead }) => lead === "if" || lead === "unless");
    const isLater = isClocked || timing.delayMs !== undefined || timing.times.length > 0;
    if (waited ? !isClocked : looks && !isLater && !timing.startsNow) this.planRule(chain, waited);
    else this.planClock(chain);
  }

  private planClock(chain: Chain): void {
    const { context } = this;
    const { tasks, timing, conditions } = chain;
    const [first] = tasks;
    const { commands } = first;
    if (conditions.some(({ heldMs }) => heldMs)) decline(context.say("timeOrCondition"));
    const till = conditions.find(({ lead }) => lead === "till");
    if (till && timing.everyMs) decline(context.say("unlessNotUntil"));
    const isEnd = commands.length > 0 && commands.every((command) => starts(command, context) === false);
    const earlier = isEnd && this.lastStart?.devices === devicesOf(first) ? this.lastStart : undefined;
    const guard = guardOf(conditions);
    for (const { keys, lengthMs, isWindow, ...start } of triggersOf(timing, earlier, context)) {
      if (lengthMs && commands.some(({ forMs }) => forMs && forMs !== lengthMs))
        decline(context.say("lengthOrEnd"));
      if (timing.everyMs && commands.some(({ forMs = 0 }) => forMs >= Number(timing.everyMs)))
        decline(context.say("runTooLong"));
      const timed = lengthMs ? commands.map((command) => ({ ...command, forMs: lengthMs })) : commands;
      const own: Chain = { ...chain, tasks: [{ ...first, commands: timed }, ...tasks.slice(1)] };
      const isDue = !keys || timing.startsNow;
      if (isDue && (!guard || this.holds(guard, conditions, till !== undefined))) this.startNow(own, till);
      if (!keys) continue;
      const guarded = { ...keys, ...(guard && { if: sourceOf(guard) }) };
      if (has(first.clause, "by")) this.keep(withFinishBy(guarded, own, context), own);
      else if (isWindow && guard) this.keepLevel({ ...keys, while: sourceOf(guard) }, own);
      else if (isWindow) this.keepLevel(keys, own);
      // An end that comes late is better than none.
      else this.keep({ ...guarded, ...(isEnd && !isRepeating(timing) && { grace: "1 day" }) }, own);
      const isStart = commands.length > 0 && commands.every((command) => starts(command, context));
      this.lastStart = isStart ? { ...start, devices: devicesOf(first) } : undefined;
    }
  }

  private startNow(chain: Chain, till: SaidCondition | undefined): void {
    const [first, second] = chain.tasks;
    const lifeMs = first.commands[0]?.forMs;
    if (first.keys?.after) this.keep({}, chain);
    else if (second || first.steps || isStaged(first)) this.keep({ now: true }, chain);
    // A run until a condition is kept as a level, so that it also ends if the reading is lost.
    else if (till)
      this.keepLevel(
        {
          while: sourceOf(negated(till.test)),
          hysteresis: 0,
          once: true,
          ...(lifeMs && { ends_after: formatLength(lifeMs) }),
        },
        chain,
      );
    else this.now.push(...first.commands);
  }

  /** A plain "if" is tested now. It is also kept as a rule if it is about a sensor. */
  private planRule(chain: Chain, waited: SaidCondition | undefined): void {
    const { context } = this;
    const { tasks, timing, conditions } = chain;
    const [first] = tasks;
    const main = waited ?? conditions.find(({ lead }) => lead === "if");
    const till = conditions.find(({ lead }) => lead === "till");
    const others = conditions.filter((other) => other !== main && other !== till);
    if (others.some(({ heldMs }) => heldMs)) decline(context.say("oneWait"));
    const limits = limitsOf(timing, context);
    const whole = guardOf([...(main ? [main] : []), ...others]) as Expression;
    const isStanding = Boolean(timing.repeats) || Object.keys(limits).length > 0;
    if (!waited && !isStanding && !main?.heldMs) {
      const isOfSensors = main?.entries.every(
        ({ device }) => device.kind.endsWith("sensor") && !devicesOf(first).includes(device.id),
      );
      const staysOn = isOfSensors && !this.isNowOnly;
      const isSo = staysOn
        ? truthOf({ source: "", expression: whole }, context.automations.parts.registry)
        : this.holds(whole, conditions);
      if (isSo && !till) this.startNow({ ...chain, conditions: [] }, undefined);
      if (isSo && till && !staysOn) this.startNow(chain, till);
      if (!staysOn) return;
    }
    if (!main) decline(context.say("whatTime"));
    const held = main.heldMs && { for: formatLength(main.heldMs) };
    if (main.lead === "while") {
      this.keepLevel({ while: sourceOf(whole), ...held, ...limits }, chain);
      return;
    }
    // A rule that stops a device which this sentence starts applies to that run alone.
    const ends = first.commands.filter((command) => starts(command, context) === false);
    const run = this.now.find(({ device }) => ends.some((command) => command.device === device));
    const guard = guardOf(others);
    const once = (first.clause.manner === "once" || run) && !timing.repeats && { once: true };
    const keys = {
      when: sourceOf(main.test),
      ...held,
      ...(run?.forMs && { ends_after: formatLength(run.forMs) }),
      ...limits,
      ...(guard && { if: sourceOf(guard) }),
      ...once,
    };
    const wait: Task[] = timing.delayMs
      ? [{ ...first, commands: [], conditions: [], steps: [{ wait: formatLength(timing.delayMs) }] }]
      : [];
    const isPair =
      till && !("ends_after" in keys || "once" in keys) && tasks.length === 1 && !first.commands[0]?.forMs;
    const steps = tasks.map((task) => (isPair ? { ...task, conditions: [] } : task));
    this.keep(keys, { ...chain, tasks: [...wait, ...steps] as Chain["tasks"] });
    if (isPair)
      this.sources.push({ when: sourceOf(till.test), do: opposites(first.commands, context).map(stepOf) });
  }

  /** Looks now. A reading that cannot be believed decides nothing. */
  private holds(test: Expression, conditions: SaidCondition[], isEnd = false): boolean {
    const { automations, say } = this.context;
    this.lastTruth =
      truthOf({ source: "", expression: test }, automations.parts.registry) ?? decline(say("noReading"));
    if (isEnd && !this.lastTruth) decline(say("alreadySo"));
    this.looked.push(...conditions.flatMap(({ entries }) => entries.map(({ device }) => device.id)));
    return this.lastTruth;
  }

  private keep(keys: Source, { tasks }: Chain): void {
    const { context, unitMs } = this;
    const steps = tasks.flatMap((task, at) => {
      const till = task.conditions.find(({ lead }) => lead === "till");
      if (!till || keys.while)
        return stepsOf(task, tasks.slice(at + 1).find(({ steps }) => !steps) ?? tasks[at + 1], unitMs, {
          ...context,
          index: task.index,
        });
      const limitMs = ({ device }: Command) =>
        Math.min(context.catalogue.site.device(device)?.safety.maxOnMs ?? runMaxMs, runMaxMs);
      const commands = task.commands.map((command) => ({
        ...command,
        forMs: command.forMs ?? limitMs(command),
      }));
      const timeout = formatLength(Math.max(...commands.map(({ forMs }) => forMs)));
      return [
        ...commands.map(stepOf),
        { wait_until: sourceOf(till.test), timeout },
        ...opposites(commands, context).map(stepOf),
      ];
    });
    const waits = steps.some((step) => "wait" in step);
    this.sources.push({
      ...tasks[0].keys,
      ...keys,
      do: steps,
      ...(waits && { resume_within: resumeWithin }),
    });
  }

  private keepLevel(keys: Source, chain: Chain): void {
    if (chain.tasks.length > 1 || isStaged(chain.tasks[0])) decline(this.context.say("twoRules"));
    this.keep(keys, chain);
    Object.assign(this.sources.at(-1) ?? {}, {
      else: opposites(chain.tasks[0].commands, this.context).map(stepOf),
    });
  }
}

/** What must hold for it to start. What it runs until must not hold yet. */
function guardOf(conditions: SaidCondition[]): Expression | undefined {
  const tests = conditions.map(({ lead, test }) =>
    lead === "unless" || lead === "till" ? negated(test) : test,
  );
  return tests.length > 0 ? joined("and", tests) : undefined;
}

/** A time to be finished by is no time to start. */
function withFinishBy({ at, ...keys }: Source, { tasks: [first] }: Chain, { say }: SentenceContext): Source {
  const hasLength = has(first.clause, "over") || first.commands.every(({ forMs }) => forMs);
  return typeof at === "string" && hasLength ? { finish_by: at, ...keys } : decline(say("finishNeedsLength"));
}

/** A time or condition that is said once holds for every clause that is not set apart, and so do a pair's days. */
function shareTimesAndConditions(chains: Chain[]): Chain[] {
  const isBare = ({ timing, conditions }: Chain) => isUntimed(timing) && conditions.length === 0;
  const hasDays = (timing: Timing) =>
    isRepeating(timing) || timing.days.length > 0 || timing.weekdays !== undefined;
  return chains.map((chain, at) => {
    const { link } = chain.tasks[0].clause;
    const isBound = (from: number, to: number) =>
      chains
        .slice(from + 1, to + 1)
        .every(({ tasks }) => !["apart", "else"].includes(tasks[0].clause.link ?? ""));
    const others = chains.filter(
      (other, index) => other !== chain && isBound(Math.min(at, index), Math.max(at, index)),
    );
    const isSame = (other: Chain) => devicesOf(other.tasks[0]) === devicesOf(chain.tasks[0]);
    if (link === "else")
      return {
        ...chain,
        conditions: (chains[at - 1]?.conditions ?? []).map((each) => ({ ...each, test: negated(each.test) })),
      };
    if (isBare(chain)) {
      // A clause does not borrow the time of a later one that is about the same devices, or that follows a "then".
      const isAfter = (other: Chain) =>
        chains.indexOf(other) > at && (isSame(other) || other.tasks[0].clause.link === "then");
      const lender = others.find((other) => !isBare(other) && !isAfter(other));
      const isOwnEnd =
        lender &&
        (lender.conditions.some(({ lead }) => lead === "till") ||
          (lender.timing.end && lender.timing.times.length === 0));
      return lender && !isOwnEnd && !chain.tasks[0].steps
        ? { ...chain, timing: lender.timing, conditions: lender.conditions }
        : chain;
    }
    const { timing } = chain;
    const pair = chains.filter((other) => other !== chain && (others.includes(other) || isSame(other)));
    const ending = pair.find(
      (other) => isSame(other) && (other.timing.lastDay ?? other.timing.lastsMs) && isRepeating(other.timing),
    )?.timing;
    const lender = pair.find((other) => hasDays(other.timing) && other.timing.times.length > 0);
    const lasting = ending && { lastDay: ending.lastDay, lastsMs: ending.lastsMs };
    if (!lender || hasDays(timing) || timing.times.length === 0)
      return { ...chain, timing: { ...timing, ...lasting } };
    const { repeats, weekdays, dates, except, everyMs, days, parts, times } = lender.timing;
    // A second time for the same device simply comes next, which may be the day after.
    const lent = isRepeating(lender.timing)
      ? { repeats, weekdays, dates, except, everyMs, days }
      : isSame(lender) && chains.indexOf(lender) < at
        ? {}
        : { weekdays, days };
    // An earlier hour shares the part of the day that is said after a later one, as in "on at six and off at nine every
    // evening".
    const [own, other] = [timing.times[0], times[0]].map((time) =>
      time && "hour" in time ? time.hour % 12 : 12,
    );
    const isEarlier =
      at < chains.indexOf(lender) &&
      Number(own) < Number(other) &&
      timing.parts.length === 0 &&
      parts[0] !== "night";
    return { ...chain, timing: { ...timing, ...lent, ...lasting, ...(isEarlier && { parts }) } };
  });
}
