import type { Cancel } from "../../core/clock.js";
import { minuteMs } from "../../core/duration.js";
import { type Condition, compare, evaluate, type Truth } from "../../devices/condition.js";
import type { Device } from "../../devices/device.js";
import { kindTraits } from "../../devices/kinds.js";
import type { Report } from "../../devices/registry.js";
import { isLevel, subjectsOf } from "../definition.js";
import type { AutomationParts } from "../parts.js";
import type { Automation, Shelf } from "../shelf.js";
import { flatten } from "../step.js";
import { loosened, truthNow, truthOf } from "../truth.js";
import { isInWindow, needsWallClock } from "./slots.js";
import type { TriggerListener, Triggers } from "./trigger.js";

/** How long links have to bring their first readings before a level that was on is ended for want of one. */
const firstReadingsMs = minuteMs;

interface Watch {
  automation: Automation;
  subjects: string[];
  condition?: Condition;
  /** Once met, it stays met while this holds. */
  lasting?: Condition;
  /** Counts out `for`. */
  cancelHold?: Cancel;
  /** Wakes a level when its readings would go stale. */
  cancelExpiry?: Cancel;
  /** A level that was on when the last process ended, and has not been worked out since. */
  isInherited: boolean;
}

/** `when`, `while` and `changes`. A report costs only as much as the rules on its own device. */
export class Watches implements Triggers {
  private readonly watches = new Map<Automation, Watch>();
  /** By the part of a subject before its last dot, and by the whole, since an id may itself hold dots. */
  private readonly byDevice = new Map<string, Set<Watch>>();
  private startedMs = 0;
  private readonly onReport = (report: Report) => {
    for (const watch of this.byDevice.get(report.device.id) ?? []) this.hear(watch, report);
  };
  private readonly onPresence = ({ id }: Device) => {
    for (const { automation } of this.byDevice.get(id) ?? []) this.review(automation, id);
  };

  constructor(
    private readonly parts: AutomationParts,
    private readonly shelf: Shelf,
    private readonly listener: TriggerListener & { isHeldBack(automation: Automation): boolean },
  ) {}

  start(): void {
    this.startedMs = this.parts.clock.monotonicMs();
    this.parts.registry
      .on("report", this.onReport)
      .on("presence", this.onPresence)
      .on("removed", this.onPresence);
  }

  add(automation: Automation): void {
    const { definition, state } = automation;
    const condition = definition.when ?? definition.while;
    if (!condition && !definition.changes && !isLevel(definition)) return;
    const watch: Watch = {
      automation,
      condition,
      subjects: [...subjectsOf(condition), ...(definition.changes ? [definition.changes] : [])],
      lasting: condition && loosened(condition, definition.hysteresis),
      isInherited: state.met === true,
    };
    this.watches.set(automation, watch);
    for (const id of idsIn(watch)) this.byDevice.set(id, (this.byDevice.get(id) ?? new Set()).add(watch));
    if (isLevel(definition)) this.review(automation);
    else if (state.met === undefined) this.takeBaseline(watch);
    // Links report before this listens, and what changed while Bridle was down is an edge all the same.
    else
      this.judgeEdge(
        watch,
        watch.subjects.some((subject) => this.sourceOf(subject) === "live"),
      );
  }

  remove(automation: Automation): void {
    const watch = this.watches.get(automation);
    if (!watch) return;
    watch.cancelHold?.();
    watch.cancelExpiry?.();
    this.watches.delete(automation);
    for (const id of idsIn(watch)) this.byDevice.get(id)?.delete(watch);
  }

  stop(): void {
    this.parts.registry
      .off("report", this.onReport)
      .off("presence", this.onPresence)
      .off("removed", this.onPresence);
    for (const automation of [...this.watches.keys()]) this.remove(automation);
  }

  /** Works a level out afresh. What cannot be told counts as not so. */
  review(automation: Automation, cause?: string): void {
    const watch = this.watches.get(automation);
    if (!watch || !isLevel(automation.definition)) return;
    const { clock } = this.parts;
    const truth = this.levelOf(watch);
    const patienceMs = this.startedMs + firstReadingsMs - clock.monotonicMs();
    const isWaiting = truth === undefined && watch.isInherited && patienceMs > 0;
    const wakeMs = isWaiting ? patienceMs : truth ? this.freshForMs(watch) : Number.POSITIVE_INFINITY;
    watch.cancelExpiry?.();
    if (Number.isFinite(wakeMs)) watch.cancelExpiry = clock.after(wakeMs + 1, () => this.review(automation));
    if (isWaiting) return;

    const { met } = automation.state;
    const resumes = watch.isInherited && isHarmlessTwice(automation);
    watch.isInherited = false;
    if (truth && !met) this.meet(watch, cause);
    else if (truth && resumes) this.listener.fire(automation, { isOnTime: true });
    else if (!truth) {
      this.release(watch);
      if (met) this.listener.fire(automation, { branch: "else", cause, isOnTime: true });
    }
  }

  private hear(watch: Watch, { device, values, changed, source }: Report): void {
    const { automation } = watch;
    const { definition, state } = automation;
    if (isLevel(definition)) return void this.review(automation, device.id);
    const fieldOf = (subject: string) => {
      const place = this.parts.registry.locate(subject);
      return place?.device.id === device.id && place.field in values ? place.field : undefined;
    };
    const watched = definition.changes && source !== "retained" ? fieldOf(definition.changes) : undefined;
    if (watched && changed.includes(watched)) this.listener.fire(automation, { cause: device.id });
    if (changed.some((field) => field === kindTraits[device.kind].event)) {
      // A press is so for an instant, which makes each one an edge.
      for (const isPressed of [false, true, false]) this.judgeEdge(watch, isPressed, device.id, isPressed);
    } else if (source === "retained" && state.met === undefined) this.takeBaseline(watch);
    else this.judgeEdge(watch, source !== "retained" && watch.subjects.some(fieldOf), device.id);
  }

  /** What is already so when a rule is new is no edge. */
  private takeBaseline({ automation, condition }: Watch): void {
    const { registry } = this.parts;
    if (!condition) return;
    const met = evaluate(condition.expression, (comparison) => {
      const place = registry.locate(comparison.subject);
      return place && compare(comparison, registry.state(place.device.id)[place.field]);
    });
    // With `for`, the edge is the end of the wait, which is still to come.
    if (met && automation.definition.for) this.meet(this.watches.get(automation) as Watch);
    else if (met !== undefined) this.shelf.update(automation, { met });
  }

  private judgeEdge(watch: Watch, isNews: boolean, cause?: string, isPressed = false): void {
    const { met } = watch.automation.state;
    const condition = met ? watch.lasting : watch.condition;
    const truth = condition && truthNow(condition, this.parts.registry, isPressed ? cause : undefined);
    if (truth === false) this.release(watch);
    else if (truth && !met && isNews) this.meet(watch, cause);
  }

  private meet(watch: Watch, cause?: string): void {
    const { automation, condition } = watch;
    const fire = () => {
      // The edge is kept for the first reading after a pause, or soil that dried during it would stay dry.
      if (this.listener.isHeldBack(automation)) return;
      this.shelf.update(automation, { met: true });
      this.listener.fire(automation, { cause, isOnTime: isLevel(automation.definition) });
    };
    if (!automation.definition.for || !condition) return void fire();
    watch.cancelHold ??= this.parts.clock.after(automation.definition.for, () => {
      watch.cancelHold = undefined;
      if (truthOf(condition, this.parts.registry)) fire();
    });
  }

  private release(watch: Watch): void {
    watch.cancelHold?.();
    watch.cancelHold = undefined;
    if (watch.automation.state.met !== false) this.shelf.update(watch.automation, { met: false });
  }

  private levelOf({ automation, condition, lasting }: Watch): Truth {
    const { clock, calendar, registry } = this.parts;
    const { definition, state } = automation;
    if (this.listener.isHeldBack(automation)) return false;
    if (needsWallClock(definition)) {
      if (!clock.isWallTrusted() && !definition.untrusted_clock) return undefined;
      if (!isInWindow(calendar.toLocal(clock.wallMs()), definition, calendar)) return false;
    }
    const current = state.met ? lasting : condition;
    return current ? truthOf(current, registry) : true;
  }

  private freshForMs({ subjects }: Watch): number {
    const { registry } = this.parts;
    const places = subjects.flatMap((subject) => registry.locate(subject) ?? []);
    return Math.min(
      ...places.map(({ device, field }) => registry.freshForMs(device.id, field)).filter((ms) => ms > 0),
    );
  }

  private sourceOf(subject: string) {
    const place = this.parts.registry.locate(subject);
    return place && this.parts.registry.reading(place.device.id, place.field)?.source;
  }
}

function idsIn({ subjects }: Watch): string[] {
  return subjects.flatMap((subject) => [subject, subject.replace(/\.[^.]*$/, "")]);
}

/** A restart never repeats an action, but it may state a level again. A timed run or a step up would be a second one. */
function isHarmlessTwice({ definition }: Automation): boolean {
  return (
    !definition.once &&
    flatten(definition.do).every(({ step }) =>
      step.kind === "device"
        ? !step.for &&
          !step.amount &&
          Object.entries(step.set).every(([field, change]) => typeof change !== "object" && field !== "press")
        : step.kind === "if" || step.kind === "wait",
    )
  );
}
