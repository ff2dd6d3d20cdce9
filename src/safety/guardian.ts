import { systemCaller } from "../core/caller.js";
import { type Clock, sleep, within } from "../core/clock.js";
import { secondMs } from "../core/duration.js";
import { newId } from "../core/ids.js";
import type { Device, State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import type { Links } from "../devices/links.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Alerts } from "../observability/alerts.js";
import type { Store } from "../store/store.js";
import type { Timeline } from "../store/timeline.js";
import { DurableTimers } from "../store/timers.js";
import { shows } from "./changes.js";
import type { CommandOutcome } from "./command.js";
import { type Hold, limitInWords, restingState } from "./hold.js";
import type { Interlocks } from "./interlocks.js";
import type { Cause, Journal, Origin } from "./journal.js";
import type { Ledger } from "./ledger.js";
import type { OpenCommand, Outputs } from "./outputs.js";
import type { DeviceQueues } from "./queues.js";
import { issuePermit, type Runner, type RunResult } from "./runner.js";

const resendFirstMs = 250;
const resendSlowestMs = 30 * secondMs;
/** How long a valve waits for its pump to stop before it closes regardless. */
const dependantsWaitMs = secondMs;

interface Move {
  command: OpenCommand;
  cancel: AbortController;
  /** It waits for its dependants until this monotonic time. Asking again does not put that off. */
  waitsUntilMs: number;
  /** Ends the pause before the next resend. */
  wake?: AbortController;
  /** Present until the first try is over. */
  firstTry?: Promise<CommandOutcome>;
  /** The first try of a later move to the same state, which answers for this one too. */
  heir?: Promise<CommandOutcome>;
}

export interface GuardianParts {
  clock: Clock;
  store: Store;
  timeline: Timeline;
  registry: DeviceRegistry;
  links: Links;
  alerts: Alerts;
  journal: Journal;
  ledger: Ledger;
  outputs: Outputs;
  interlocks: Interlocks;
  queues: DeviceQueues;
  runner: Runner;
}

/** Keeps the holds and makes the protective moves: sent first, recorded after, repeated until confirmed. */
export class Guardian {
  readonly holds: DurableTimers<Hold>;
  private readonly moves = new Map<string, Move>();
  private readonly pursuits = new Set<Promise<void>>();
  private stopped = false;

  constructor(private readonly parts: GuardianParts) {
    this.holds = new DurableTimers<Hold>(parts, {
      kind: "hold",
      expiresOnReboot: true,
      onDue: ({ id }) => this.endHold(id),
    });
    // A device may have gone on to its deadline without the board. A whole day's allowance is too much to assume.
    for (const { id, cutShortMs, payload } of this.holds.all()) {
      if (cutShortMs === undefined) continue;
      parts.ledger.chargeHiddenTime(
        id,
        payload.cause === "max_per_day" && payload.timer === "host" ? 0 : cutShortMs,
      );
    }
    parts.links.isHeld = (id) => this.holds.get(id) !== undefined;
    parts.registry.on("presence", ({ id }, presence) => {
      if (presence !== "unavailable") this.moves.get(id)?.wake?.abort();
    });
    // A discovered device may turn up long after its hold fell due.
    parts.registry.on("device", ({ id }) => this.rearm(id));
  }

  /** Resolves after the first try. If that confirmed nothing, the move goes on, also after a restart. */
  protect(device: Device, set: State, origin: Origin): Promise<CommandOutcome> {
    const { outputs, queues, journal, clock, timeline } = this.parts;
    const earlier = this.moves.get(device.id);
    this.abandon(device.id);
    const wasInDoubt =
      outputs.openCommand(device.id) !== undefined || (!isActive(device, set) && outputs.isRunning(device));
    const move: Move = {
      command: outputs.begin(device, newId("cmd"), set, origin),
      cancel: new AbortController(),
      waitsUntilMs: earlier?.waitsUntilMs ?? clock.monotonicMs() + dependantsWaitMs,
    };
    this.moves.set(device.id, move);

    let concludeFirstTry: (outcome: CommandOutcome) => void = () => {};
    const firstTry = new Promise<CommandOutcome>((resolve) => {
      concludeFirstTry = resolve;
    });
    move.firstTry = firstTry;
    if (earlier && shows(device, set, earlier.command.set)) earlier.heir = firstTry;
    queues.preempt(device.id, firstTry);
    journal.note(move.command.id, device.id, set, origin);
    const { cause, why, run, session } = origin;
    this.holds.set({
      id: device.id,
      dueMs: timeline.nowMs(),
      payload: { set, cause, why, timer: "host", run, session },
    });
    const pursuit = this.pursue(device, move, wasInDoubt, concludeFirstTry);
    this.pursuits.add(pursuit);
    void pursuit.then(() => this.pursuits.delete(pursuit));
    this.flushSoon();
    return firstTry;
  }

  /** Stops whatever is running that could not stay on once `device` is in `set`. Undefined if nothing is. */
  stopDependants(
    device: Device,
    set: State,
    waitMs = dependantsWaitMs,
  ): Promise<CommandOutcome[] | undefined> | undefined {
    const { interlocks, outputs, clock } = this.parts;
    const stopping = interlocks.dependants(device.id).flatMap((dependant) => {
      const underWay = this.moves.get(dependant.id)?.firstTry;
      if (dependant.id === device.id || !(underWay || outputs.isRunning(dependant))) return [];
      const breach = interlocks.breach(dependant, {
        supposing: { device: device.id, set },
        excuse: () => true,
      });
      return breach ? [underWay ?? this.cutOff(dependant, "interlock", breach.reason)] : [];
    });
    return stopping.length > 0 ? within(clock, waitMs, Promise.all(stopping)) : undefined;
  }

  cutOff(device: Device, cause: Cause, why: string): Promise<CommandOutcome> {
    const outcome = this.protect(device, restingState(device), { caller: systemCaller, cause, why });
    this.parts.alerts.raise(`cutoff:${device.id}`, `Bridle cut off ${device.name}. ${why}`);
    return outcome;
  }

  /** Why a protective move is still being sent to this device, if one is. */
  pursuing(deviceId: string): Cause | undefined {
    return this.moves.get(deviceId)?.command.origin.cause;
  }

  /** Whether a protective move is still trying to stop this device. */
  isStopping(device: Device): boolean {
    const move = this.moves.get(device.id);
    return move !== undefined && !isActive(device, move.command.set);
  }

  /** Takes up a hold again that nothing is pursuing. */
  rearm(deviceId: string): void {
    const hold = this.holds.get(deviceId);
    if (hold && !this.moves.has(deviceId)) this.holds.set(hold);
  }

  /** Resolves once every move now under way has been confirmed or given up. */
  async idle(): Promise<void> {
    await Promise.all(this.pursuits);
  }

  /** A newer command has been cleared, or the device has confirmed between two tries. */
  abandon(deviceId: string): void {
    this.moves.get(deviceId)?.cancel.abort();
    this.moves.get(deviceId)?.wake?.abort();
    this.moves.delete(deviceId);
  }

  /** The output is known to be off or safe: nothing more is owed to it. */
  release(device: Device, state: State): void {
    const active = isActive(device, state);
    if (active) this.parts.ledger.start(device);
    if (active === false) this.parts.ledger.end(device.id);
    this.holds.clear(device.id);
    this.parts.alerts.clear(`unsafe:${device.id}`, `${device.name} has been reached again.`);
    this.parts.links.released(device.id);
  }

  stop(): void {
    this.stopped = true;
    this.holds.stop();
    for (const id of [...this.moves.keys()]) this.abandon(id);
  }

  endHold(id: string): void {
    const device = this.parts.registry.device(id);
    const payload = this.holds.get(id)?.payload;
    if (!payload || this.moves.has(id)) return;
    if (!device) {
      this.parts.alerts.raise(
        `unsafe:${id}`,
        `${id} is due to be made safe, but no link offers such a device.`,
      );
      return;
    }
    const { set, cause, run, session } = payload;
    const why = payload.why ?? limitInWords(device, cause);
    void this.protect(device, set, { caller: systemCaller, cause, why, run, session });
    if (cause === "max_on" || cause === "max_per_day") {
      this.parts.alerts.raise(`cutoff:${id}`, `Bridle cut off ${device.name}. ${why}`);
    }
  }

  private async pursue(
    device: Device,
    move: Move,
    wasInDoubt: boolean,
    concludeFirstTry: (outcome: CommandOutcome) => void,
  ): Promise<void> {
    const { runner, clock, journal, outputs, alerts, store, interlocks, links } = this.parts;
    const { command } = move;
    const { signal } = move.cancel;
    const permit = issuePermit({
      commandId: command.id,
      device,
      set: command.set,
      implied: [],
      protective: true,
    });
    const dependants = this.stopDependants(device, command.set, move.waitsUntilMs - clock.monotonicMs());
    if (dependants) await dependants;

    for (let pauseMs = resendFirstMs; ; pauseMs = Math.min(pauseMs * 2, resendSlowestMs)) {
      // Where on is the safe state, an interlock still outranks it.
      const breach = isActive(device, command.set) && !signal.aborted ? interlocks.breach(device) : undefined;
      if (breach) {
        this.abandon(device.id);
        this.holds.clear(device.id);
      }
      command.flying = true;
      const { moving, ...result }: RunResult = signal.aborted
        ? { status: "failed", reason: breach?.reason ?? "A newer command took its place." }
        : await runner.run(permit, signal, wasInDoubt);
      command.flying = false;
      const done = result.status === "confirmed" || (result.status === "sent" && !moving);
      const retrying = !done && !signal.aborted;
      const inherited = !done && move.firstTry && move.heir && (await move.heir);
      const outcome = {
        ...(inherited || result),
        device: device.id,
        set: command.set,
        commandId: command.id,
      };
      if (done || move.firstTry) journal.conclude(command.id, outcome, command.origin);
      if (done && !signal.aborted) {
        this.moves.delete(device.id);
        outputs.close(device.id, command);
        alerts.clear(`unknown:${device.id}`, `${device.name} is answering again.`);
        this.release(device, command.set);
      }
      // A link needs a moment to connect at boot, and a vent longer to close. Neither is cause for alarm.
      const isLate = pauseMs >= (moving ? resendSlowestMs : 8 * resendFirstMs);
      if (retrying && (result.status === "unknown" || isLate)) {
        const reason = result.reason ?? "It has not arrived.";
        alerts.raise(`unsafe:${device.id}`, `${device.name} may not be safe. ${reason} Bridle keeps trying.`);
        links.get(device.link)?.refresh?.(device.id);
      }
      if (command.origin.cause === "request") store.flush();
      else if (done) this.flushSoon();
      move.firstTry = undefined;
      concludeFirstTry(retrying && !moving ? { ...outcome, retrying } : outcome);
      if (!retrying || this.stopped) return;
      move.wake = new AbortController();
      await sleep(clock, pauseMs, move.wake.signal);
      if (signal.aborted) return;
    }
  }

  /** A sync blocks the event loop, so it waits until the links have had their turn to write. */
  private flushSoon(): void {
    this.parts.clock.after(0, () => this.parts.store.flush());
  }
}
