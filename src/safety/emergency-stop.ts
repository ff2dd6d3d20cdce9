import { EventEmitter } from "node:events";
import { type Caller, systemCaller } from "../core/caller.js";
import type { Cancel } from "../core/clock.js";
import { BridleError, messageOf } from "../core/errors.js";
import { type Condition, compare, comparisonsOf, evaluate } from "../devices/condition.js";
import type { Device, State } from "../devices/device.js";
import { isActive, kindTraits } from "../devices/kinds.js";
import type { Report } from "../devices/registry.js";
import { isStoppedByDefault } from "./booking.js";
import { shows } from "./changes.js";
import { type Cause, type Claim, holders, offOwed, ranks, restingState, wantsOn } from "./claim.js";
import { type CommandOutcome, wentThrough } from "./command.js";
import type { GateParts } from "./gate.js";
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

export interface ResumeReport {
  stopped: false;
  /** The standing rules that apply again, by name. */
  rules: string[];
  /** The ids of what the stop switched off and nothing will switch on. */
  leftOff: string[];
  summary: string;
}

const namesShownMax = 8;

function listed(heading: string, names: string[]): string {
  const more = names.length > namesShownMax ? ` and ${names.length - namesShownMax} more` : "";
  return names.length > 0 ? ` ${heading}: ${names.slice(0, namesShownMax).join(", ")}${more}.` : "";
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
      if (latched && count !== this.actedOnCount) void this.applyStop(systemCaller, "from the command line");
    });
    if (this.state().latched) void this.applyStop(systemCaller, "before this start");
    else if (this.inputIsOn()) void this.press(systemCaller, `by ${this.input?.source}`);
    else this.reportRelease("The emergency stop has been released.");
  }

  stop(): void {
    this.parts.registry.off("report", this.onReport);
    this.cancelWatch?.();
  }

  async press(caller: Caller, how = `by ${caller.id}`): Promise<StopReport> {
    this.parts.roles.demand(caller, "stop");
    const pressed = { latched: true, count: this.state().count + 1 };
    this.unwritten = pressed;
    const report = this.applyStop(caller, how);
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

  /** Replays nothing. Standing rules apply again. */
  resume(caller: Caller): ResumeReport {
    this.parts.roles.demand(caller, "resume");
    if (this.inputIsOn()) {
      throw new BridleError(
        "forbidden",
        `The stop input is still on (${this.input?.source}). Release it first.`,
      );
    }
    this.latch.write({ latched: false, count: this.state().count });
    this.unwritten = undefined;
    const report = this.reportRelease(`${caller.id} released the emergency stop.`);
    this.parts.store.flush();
    this.emit("resumed");
    return report;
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

  /** Where the stop sends a device, if anywhere. */
  stopStateOf(device: Device): State | undefined {
    const { safe, essential } = device.safety;
    if (safe !== "keep") return safe;
    const claims = this.parts.claims.of(device.id);
    if (essential || claims.length === 0) return undefined;
    // Unless its policy says to, a stop does not set a door closing.
    const binding = claims.filter(
      ({ holder }) => device.kind !== "cover" || holder === holders.debt || holder === holders.limit,
    );
    const isDriven = claims.some(({ set, holder }) => set || holder === holders.started);
    const owed = binding.map((claim) => offOwed(device, claim)).find(Boolean);
    return owed ?? (isDriven && isStoppedByDefault(device) ? restingState(device) : undefined);
  }

  /** Whether it would replay something after the stop. What a rule stands for, and an essential output's claims, stay. */
  private isVoid(claim: Claim): boolean {
    const device = this.parts.registry.device(claim.device);
    if (device?.safety.essential) return false;
    if (claim.holder === holders.return) return true;
    const stands = claim.kind && claim.kind !== "edge" && claim.rank !== ranks.person;
    return device !== undefined && !stands && wantsOn(device, claim);
  }

  private namesOf(ids: string[]): string[] {
    return ids.map((id) => this.parts.registry.device(id)?.name ?? id);
  }

  private reportRelease(allClear: string): ResumeReport {
    const { claims, registry, alerts } = this.parts;
    const standing = claims.all().filter((claim) => {
      const device = registry.device(claim.device);
      return claim.kind && claim.lapse !== "paid" && device && wantsOn(device, claim);
    });
    const stopped = claims.heldBy(holders.stopped).map(({ device }) => device);
    for (const id of stopped) claims.drop(id, holders.stopped);
    const leftOff = stopped.filter((id) => !standing.some(({ device }) => device === id));
    const rules = [...new Set(standing.map(({ by }) => by))];
    const offInWords = listed(
      "Switched off by the stop, and nothing will switch it on",
      this.namesOf(leftOff),
    );
    alerts.clear("stop", allClear);
    if (leftOff.length > 0) alerts.raise("left_off", offInWords.trim(), offInWords);
    const rulesInWords = listed("These rules apply again", rules) || " Nothing has been restarted.";
    return {
      stopped: false,
      rules,
      leftOff,
      summary: `The emergency stop is off.${rulesInWords}${offInWords}`,
    };
  }

  private async applyStop(caller: Caller, how: string): Promise<StopReport> {
    const { registry, queues, alerts, approvals, claims, outputs } = this.parts;
    this.actedOnCount = this.state().count;
    const wereRunning = new Set<string>();
    const stateFor = (device: Device) => {
      const set = this.stopStateOf(device);
      if (set && isActive(device, set) === false && device.kind !== "lock" && outputs.isRunning(device))
        wereRunning.add(device.id);
      return set;
    };
    const moves = this.sendSafe(stateFor, "stop", caller);
    queues.preemptAll();
    for (const device of wereRunning) claims.put({ device, holder: holders.stopped });
    const voided = claims.all().filter((claim) => this.isVoid(claim));
    for (const claim of voided) {
      const device = registry.device(claim.device);
      // A pause keeps its output from the rules for its time, and then puts nothing back.
      if (device && !claim.kind && isActive(device, claim.set ?? {}) === false)
        claims.put({ ...claim, owes: undefined });
      else claims.drop(claim.device, claim.holder);
    }
    const dropped = voided
      .filter(
        ({ device, holder, owes }) =>
          owes &&
          (holder === holders.return ||
            (!wereRunning.has(device) && registry.device(device)?.kind === "cover")),
      )
      .map(({ device }) => device);
    approvals.pending();
    this.emit("pressed");
    alerts.raise("stop", `The emergency stop was pressed ${how}.`);

    const outcomes = await Promise.all(moves);
    const moved = new Set(outcomes.map(({ device }) => device));

    const safe = outcomes.filter(wentThrough).map(({ device }) => device);
    const unreached = outcomes.filter((outcome) => !wentThrough(outcome)).map(({ device }) => device);
    const movable = registry.devices().filter(({ kind, hidden }) => kindTraits[kind].power && !hidden);
    const kept = movable.map(({ id }) => id).filter((id) => !moved.has(id));
    const list = (heading: string, ids: string[]) => listed(heading, this.namesOf(ids));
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
