import type { Cancel } from "../../core/clock.js";
import { minuteMs } from "../../core/duration.js";
import { type Condition, compare, evaluate, type Truth } from "../../devices/condition.js";
import type { Device } from "../../devices/device.js";
import { kindTraits } from "../../devices/kinds.js";
import type { Report } from "../../devices/registry.js";
import type { Automation } from "../automation.js";
import type { AutomationTable } from "../automation-table.js";
import { devicesOf, isLevel, subjectsOf } from "../definition.js";
import type { AutomationParts } from "../parts.js";
import { loosened, possibleIdsOf, truthNow, truthOf } from "../truth.js";
import { isInHours } from "./slots.js";
import type { TriggerListener, Triggers } from "./trigger.js";

/** How long links have to bring their first readings before a rule that was acting lets go for want of one. */
const firstReadingsMs = minuteMs;

interface Watch {
  automation: Automation;
  subjects: string[];
  condition?: Condition;
  /** Once met, it stays met while this holds. */
  lasting?: Condition;
  /** Counts out `for`. */
  cancelHold?: Cancel;
  /** It was met before a restart or a pause, and has not been worked out since. */
  isInherited: boolean;
}

/** What becomes of a rule's claims as its condition comes and goes. */
export interface WatchListener extends TriggerListener {
  isBlocked(automation: Automation): boolean;
  /** It was met, and a valid reading shows that it still is. `isNew` if it was already so when the rule was made. */
  reconfirm(automation: Automation, isNew?: boolean): void;
  /** Its condition can no longer be judged, for want of a reading. */
  loseReading(automation: Automation, subjects: string[]): void;
  /** Its condition has come true while it is blocked. If it is the off of a pair, that is still paid. */
  endPairs(automation: Automation): void;
  /** It is no longer met, and has no `else` to run. */
  endCondition(automation: Automation): void;
}

/** `when`, `while` and `changes`. A report costs only as much as the rules on its own device. */
export class Watches implements Triggers {
  private readonly watches = new Map<Automation, Watch>();

  private readonly byDevice = new Map<string, Set<Watch>>();
  /** Present until links have had their time to bring first readings. */
  private cancelGrace: Cancel | undefined;
  private readonly onReport = (report: Report) => {
    for (const watch of this.byDevice.get(report.device.id) ?? []) this.handleReport(watch, report);
  };
  private readonly onDoubt = ({ id }: Device) => {
    for (const { automation } of this.byDevice.get(id) ?? []) this.review(automation, id);
  };

  constructor(
    private readonly parts: AutomationParts,
    private readonly table: AutomationTable,
    private readonly listener: WatchListener,
  ) {}

  start(): void {
    this.cancelGrace = this.parts.clock.after(firstReadingsMs, () => {
      this.cancelGrace = undefined;
      for (const { automation, isInherited } of [...this.watches.values()])
        if (isInherited) this.review(automation);
    });
    this.parts.registry.on("report", this.onReport).on("doubt", this.onDoubt).on("removed", this.onDoubt);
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
    for (const id of watch.subjects.flatMap(possibleIdsOf))
      this.byDevice.set(id, (this.byDevice.get(id) ?? new Set()).add(watch));
    if (isLevel(definition)) this.review(automation);
    else if (state.met === undefined) this.takeBaseline(watch);
    // A change while Bridle was down still fires the rule, although its report came before this listened.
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
    this.watches.delete(automation);
    for (const id of watch.subjects.flatMap(possibleIdsOf)) this.byDevice.get(id)?.delete(watch);
  }

  stop(): void {
    this.cancelGrace?.();
    this.parts.registry.off("report", this.onReport).off("doubt", this.onDoubt).off("removed", this.onDoubt);
    for (const automation of [...this.watches.keys()]) this.remove(automation);
  }

  /** Whether a rule rests on this device. */
  reliesOn(deviceId: string): boolean {
    return [...(this.byDevice.get(deviceId) ?? [])].some(
      ({ automation: { definition, state }, condition }) =>
        condition && !state.paused && devicesOf(definition).length > 0,
    );
  }

  /** After a pause, its claims must be reconfirmed. */
  inherit(automation: Automation): void {
    const watch = this.watches.get(automation);
    if (watch) watch.isInherited = automation.state.met === true;
    this.review(automation);
  }

  /** Works a rule out afresh, with no new reading. */
  review(automation: Automation, cause?: string): void {
    const watch = this.watches.get(automation);
    if (!watch) return;
    if (!isLevel(automation.definition)) return void this.judgeEdge(watch, false);
    const { met, isBlind } = automation.state;
    const truth = this.levelOf(watch);
    if (truth && !met) this.becomeMet(watch, cause);
    else if (truth !== false) this.recheck(watch, truth, true);
    else {
      this.release(watch);
      if (isBlind) this.listener.endCondition(automation);
      else if (met) this.listener.fire(automation, { branch: "else", cause, isOnTime: true });
    }
  }

  /** For a rule whose condition has not been seen to end. */
  private recheck(watch: Watch, truth: true | undefined, mayReconfirm: boolean): void {
    const { automation, subjects } = watch;
    const { met, isBlind } = automation.state;
    if (truth) {
      if (!mayReconfirm || !(watch.isInherited || isBlind) || this.listener.isBlocked(automation)) return;
      watch.isInherited = false;
      if (isBlind) this.table.update(automation, { isBlind: undefined });
      this.listener.reconfirm(automation);
    } else if (!isBlind && !(this.cancelGrace && (watch.isInherited || !met))) {
      if (isLevel(automation.definition)) this.stopCounting(watch);
      if (met) this.table.update(automation, { isBlind: true });
      this.listener.loseReading(automation, subjects);
    }
  }

  private handleReport(watch: Watch, { device, values, changed, source }: Report): void {
    const { automation } = watch;
    const { definition, state } = automation;
    const { registry } = this.parts;
    if (isLevel(definition)) return void this.review(automation, device.id);
    const fieldOf = (subject: string) => {
      const place = registry.locate(subject);
      return place?.device.id === device.id && place.field in values ? place.field : undefined;
    };
    const isPress = (field: string | undefined) =>
      field !== undefined && field === kindTraits[device.kind].event;
    const field = definition.changes && source !== "retained" ? fieldOf(definition.changes) : undefined;
    if (field && changed.includes(field))
      this.listener.fire(automation, { cause: device.id, isPersonal: isPress(field) });
    if (changed.some(isPress)) {
      // A press is judged as false, true and false again, so that every press fires.
      for (const isPressed of [false, true, false]) this.judgeEdge(watch, isPressed, device.id, isPressed);
    } else if (source === "retained" && state.met === undefined) this.takeBaseline(watch);
    else this.judgeEdge(watch, source !== "retained" && watch.subjects.some(fieldOf), device.id);
  }

  /** A condition that already holds when the rule is made does not fire it. */
  private takeBaseline(watch: Watch): void {
    const { automation, condition } = watch;
    const { registry } = this.parts;
    if (!condition) return;
    const met = evaluate(condition.expression, (comparison) => {
      const place = registry.locate(comparison.subject);
      return place && compare(comparison, registry.state(place.device.id)[place.field]);
    });
    // With `for`, the edge is the end of the wait, which is still to come.
    if (met && automation.definition.for) this.becomeMet(watch);
    else if (met !== undefined) {
      this.table.update(automation, { met });
      if (met && !this.listener.isBlocked(automation)) this.listener.reconfirm(automation, true);
    }
  }

  private judgeEdge(watch: Watch, isNews: boolean, cause?: string, isPressed = false): void {
    const { met } = watch.automation.state;
    const condition = met ? watch.lasting : watch.condition;
    if (!condition) return;
    const truth = truthNow(condition, this.parts.registry, isPressed ? cause : undefined);
    if (truth === false) {
      this.release(watch);
      if (met) this.listener.endCondition(watch.automation);
    } else if (truth && !met && isNews) this.becomeMet(watch, cause, isPressed);
    else this.recheck(watch, truth, met === true);
  }

  private becomeMet(watch: Watch, cause?: string, isPersonal = false): void {
    const { automation, condition } = watch;
    const fire = () => {
      // While it is blocked `met` stays false, so that the first reading afterwards fires it.
      if (this.listener.isBlocked(automation)) return this.listener.endPairs(automation);
      this.table.update(automation, { met: true });
      this.listener.fire(automation, { cause, isPersonal, isOnTime: isLevel(automation.definition) });
    };
    if (!automation.definition.for || !condition) return void fire();
    watch.cancelHold ??= this.parts.clock.after(automation.definition.for, () => {
      watch.cancelHold = undefined;
      if (truthOf(condition, this.parts.registry)) fire();
    });
  }

  private release(watch: Watch): void {
    this.stopCounting(watch);
    watch.isInherited = false;
    if (watch.automation.state.met !== false)
      this.table.update(watch.automation, { met: false, isBlind: undefined });
  }

  private stopCounting(watch: Watch): void {
    watch.cancelHold?.();
    watch.cancelHold = undefined;
  }

  private levelOf({ automation, condition, lasting }: Watch): Truth {
    const { definition, state } = automation;
    if (this.listener.isBlocked(automation)) return false;
    const inHours = isInHours(definition, this.parts);
    if (!inHours) return inHours;
    const current = state.met ? lasting : condition;
    return current ? truthOf(current, this.parts.registry) : true;
  }

  private sourceOf(subject: string) {
    const place = this.parts.registry.locate(subject);
    return place && this.parts.registry.reading(place.device.id, place.field)?.source;
  }
}
