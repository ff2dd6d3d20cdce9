import { EventEmitter } from "node:events";
import { type Caller, systemCaller } from "../core/caller.js";
import type { Cancel } from "../core/clock.js";
import { BridleError, messageOf } from "../core/errors.js";
import { type Condition, compare, comparisonsOf, evaluate } from "../devices/condition.js";
import type { Device, State } from "../devices/device.js";
import { isActive, kindTraits } from "../devices/kinds.js";
import type { Report } from "../devices/registry.js";
import type { Timer } from "../store/timers.js";
import { shows } from "./changes.js";
import type { CommandOutcome } from "./command.js";
import type { GateParts } from "./gate.js";
import type { Hold } from "./hold.js";
import type { Cause } from "./journal.js";
import type { Latch, LatchState } from "./latch.js";

/** Device ids, by what became of them. */
export interface StopReport {
  stopped: true;
  safe: string[];
  /** Left as they are, by their policy. */
  kept: string[];
  /** Not confirmed. Bridle keeps trying. */
  unreached: string[];
  actions: Pick<CommandOutcome, "device" | "set" | "status">[];
  summary: string;
}

type StopParts = Omit<GateParts, "stopState">;

/** The latched stop. It emits `pressed` so that turns and runs can abort. */
export class EmergencyStop extends EventEmitter<{ pressed: []; resumed: [] }> {
  /** Set when a press is not on disk, because it has not been written yet or could not be. */
  private unwritten: LatchState | undefined;
  private actedOnCount: number;
  private cancelWatch: Cancel | undefined;
  private readonly onReport = (report: Report) => this.enforce(report);

  constructor(
    private readonly parts: StopParts,
    private readonly latch: Latch,
    private readonly input: Condition | undefined,
  ) {
    super();
    this.setMaxListeners(0);
    this.actedOnCount = latch.read().count;
  }

  state(): LatchState {
    return this.unwritten ?? this.latch.read();
  }

  start(): void {
    this.parts.registry.on("report", this.onReport);
    this.cancelWatch = this.latch.watch(() => {
      const { latched, count } = this.state();
      if (latched && count !== this.actedOnCount) void this.act(systemCaller, "from the command line");
    });
    if (this.state().latched) void this.act(systemCaller, "before this start");
    else if (this.inputIsOn()) void this.press(systemCaller, `by ${this.input?.source}`);
    else this.parts.alerts.clear("stop", "The emergency stop has been released.");
  }

  stop(): void {
    this.parts.registry.off("report", this.onReport);
    this.cancelWatch?.();
  }

  async press(caller: Caller, how = `by ${caller.id}`): Promise<StopReport> {
    this.parts.roles.demand(caller, "stop");
    const pressed = { latched: true, count: this.state().count + 1 };
    this.unwritten = pressed;
    const report = this.act(caller, how);
    // Links write on the next tick, and the sync below would hold them up.
    await new Promise((resolve) => process.nextTick(() => queueMicrotask(() => resolve(undefined))));
    try {
      if (this.unwritten === pressed) {
        this.latch.write(pressed);
        this.unwritten = undefined;
      }
    } catch (error) {
      this.parts.alerts.notice(
        "latch",
        `The stop is on but would not survive a restart: ${messageOf(error)}`,
      );
    }
    return report;
  }

  /** Restarts nothing. */
  resume(caller: Caller): void {
    this.parts.roles.demand(caller, "resume");
    if (this.inputIsOn()) {
      throw new BridleError(
        "forbidden",
        `The stop input is still on (${this.input?.source}). Release it first.`,
      );
    }
    this.latch.write({ latched: false, count: this.state().count });
    this.unwritten = undefined;
    this.parts.alerts.clear("stop", `${caller.id} released the emergency stop.`);
    this.parts.store.flush();
    this.emit("resumed");
  }

  /** Sends each device that has a state here to it, dependants first. */
  sendSafe(
    stateFor: (device: Device) => State | undefined,
    cause: Cause,
    caller: Caller,
  ): Promise<CommandOutcome>[] {
    const { registry, interlocks, guardian } = this.parts;
    return interlocks.dependantsFirst(registry.devices().filter(stateFor)).flatMap((device) => {
      const set = stateFor(device);
      if (!set || (isActive(device, set) && interlocks.breach(device))) return [];
      return [guardian.protect(device, set, { caller, cause })];
    });
  }

  private stopStateOf(device: Device): State | undefined {
    const { safe, essential } = device.safety;
    if (safe !== "keep") return safe;
    return essential ? undefined : this.parts.guardian.holds.get(device.id)?.payload.set;
  }

  /** Unless its policy says to, a stop does not set a door closing, now or when its time is up. */
  private wouldStartMotion({ id, payload }: Timer<Hold>): boolean {
    const device = this.parts.registry.device(id);
    if (device?.kind !== "cover" || payload.cause !== "timed" || this.parts.guardian.pursuing(id))
      return false;
    const { safe, maxOnMs, maxPerDayMs } = device.safety;
    return safe === "keep" && (maxOnMs ?? maxPerDayMs) === undefined;
  }

  private async act(caller: Caller, how: string): Promise<StopReport> {
    const { registry, queues, delayed, alerts, approvals, guardian } = this.parts;
    this.actedOnCount = this.state().count;
    const leftOpen = guardian.holds.all().filter((hold) => this.wouldStartMotion(hold));
    for (const { id } of leftOpen) guardian.holds.clear(id);
    const moves = this.sendSafe((device) => this.stopStateOf(device), "stop", caller);
    queues.preemptAll();
    const dropped = [...leftOpen, ...delayed.timers.all()].map(({ id }) => id);
    for (const id of dropped) delayed.timers.clear(id);
    approvals.pending();
    this.emit("pressed");
    alerts.raise("stop", `The emergency stop was pressed ${how}.`);

    const outcomes = await Promise.all(moves);
    const moved = new Set(outcomes.map(({ device }) => device));
    const reached = ({ status }: CommandOutcome) => status === "confirmed" || status === "sent";
    const safe = outcomes.filter(reached).map(({ device }) => device);
    const unreached = outcomes.filter((outcome) => !reached(outcome)).map(({ device }) => device);
    const outputs = registry.devices().filter(({ kind, hidden }) => kindTraits[kind].power && !hidden);
    const kept = outputs.map(({ id }) => id).filter((id) => !moved.has(id));
    const list = (heading: string, ids: string[]) => {
      const names = ids.slice(0, 8).map((id) => registry.device(id)?.name ?? id);
      const more = ids.length > names.length ? ` and ${ids.length - names.length} more` : "";
      return ids.length > 0 ? ` ${heading}: ${names.join(", ")}${more}.` : "";
    };
    const summary =
      "The emergency stop is on." +
      list("Not reached, still trying", unreached) +
      list("Sent safe", safe) +
      list("Left as they are", kept) +
      list("No longer due to be put back", dropped);
    const actions = outcomes.map(({ device, set, status }) => ({ device, set, status }));
    return { stopped: true, safe, kept, unreached, actions, summary };
  }

  private enforce({ device, values, source }: Report): void {
    const { guardian, registry } = this.parts;
    const isInput =
      this.input &&
      comparisonsOf(this.input.expression).some(
        ({ subject }) => registry.locate(subject)?.device.id === device.id,
      );
    if (isInput && this.inputIsOn() && !this.state().latched) {
      void this.press(systemCaller, `by ${device.name}`);
    }
    const { safe } = device.safety;
    if (safe === "keep" || source === "assumed" || guardian.pursuing(device.id)) return;
    // While latched, an output that is seen to leave its safe state is sent back.
    if (!shows(device, { ...safe, ...values }, safe) && this.state().latched) {
      this.sendSafe((other) => (other.id === device.id ? safe : undefined), "stop", systemCaller);
    }
  }

  private inputIsOn(): boolean {
    const { registry } = this.parts;
    const truth =
      this.input &&
      evaluate(this.input.expression, (comparison) => {
        const place = registry.locate(comparison.subject);
        return place && compare(comparison, registry.state(place.device.id)[place.field]);
      });
    return truth === true;
  }
}
