import { systemCaller } from "../core/caller.js";
import { type Clock, sleep, within } from "../core/clock.js";
import { minuteMs, secondMs } from "../core/duration.js";
import { newId } from "../core/ids.js";
import type { Device, State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import type { Links } from "../devices/links.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Alerts } from "../observability/alerts.js";
import type { Store } from "../store/store.js";
import type { Timeline } from "../store/timeline.js";
import { shows } from "./changes.js";
import { type Cause, holders, offOwed, restingState } from "./claim.js";
import type { Claims } from "./claims.js";
import type { CommandOutcome } from "./command.js";
import type { Interlocks } from "./interlocks.js";
import type { Journal, Origin } from "./journal.js";
import type { Ledger } from "./ledger.js";
import type { OpenCommand, Outputs } from "./outputs.js";
import type { DeviceQueues } from "./queues.js";
import { issuePermit, type Runner, type RunResult } from "./runner.js";

const resendFirstMs = 250;
const resendSlowestMs = 30 * secondMs;
/** How long a valve waits for its pump to stop before it closes regardless. */
const dependantsWaitMs = secondMs;
/** How long an off that nobody owes is resent. */
const unowedPatienceMs = minuteMs;
/** For this long after a debt went to a device with no feedback, a reconnection means that it may have missed it. */
const unconfirmedMs = 15 * minuteMs;

interface Move {
  command: OpenCommand;
  cancel: AbortController;
  /** It waits for its dependants until this monotonic time. Asking again does not put that off. */
  waitsUntilMs: number;
  /** Present for an off that nobody owes. */
  givesUpMs?: number;
  /** It ends something that Bridle answers for, and is not just a person's off. */
  settlesDebt: boolean;
  /** Ends the pause before the next resend. */
  wake?: AbortController;
  /** Present until the first try is over. */
  firstTry?: Promise<CommandOutcome>;
  /** The first try of a later move to the same state, which answers for this one too. */
  successor?: Promise<CommandOutcome>;
}

export interface GuardianParts {
  clock: Clock;
  store: Store;
  timeline: Timeline;
  registry: DeviceRegistry;
  links: Links;
  alerts: Alerts;
  claims: Claims;
  journal: Journal;
  ledger: Ledger;
  outputs: Outputs;
  interlocks: Interlocks;
  queues: DeviceQueues;
  runner: Runner;
}

/** Makes the protective moves: sent first, recorded after, repeated until confirmed. */
export class Guardian {
  /** Called when a move begins and when it ends. */
  onMove: (deviceId: string) => void = () => {};
  private readonly moves = new Map<string, Move>();
  private readonly pursuits = new Map<Promise<void>, string>();
  private stopped = false;

  constructor(private readonly parts: GuardianParts) {
    const { registry, claims } = parts;
    registry.on("presence", ({ id }, presence) => {
      if (presence === "unavailable") return;
      this.moves.get(id)?.wake?.abort();
      const unconfirmed = claims.get(id, holders.unconfirmed);
      if (!unconfirmed) return;
      claims.drop(id, holders.unconfirmed);
      claims.put({ ...unconfirmed, holder: holders.debt, lapse: undefined, untilMs: 0 });
    });
  }

  /** Resolves after the first try. If that confirmed nothing, the move goes on, and what is owed also after a restart. */
  protect(
    device: Device,
    set: State,
    given: Omit<Origin, "caller"> & Partial<Origin>,
  ): Promise<CommandOutcome> {
    const { outputs, queues, journal, clock, timeline, claims } = this.parts;
    const origin = { caller: systemCaller, ...given };
    const { cause, why, run, session } = origin;
    const { safe } = device.safety;
    const debtCause = claims.get(device.id, holders.debt)?.cause ?? "request";
    const settlesDebt =
      cause !== "request" ||
      debtCause !== "request" ||
      claims.of(device.id).some((claim) => claim.holder !== holders.debt && offOwed(device, claim));
    const isOwed = settlesDebt || (safe !== "keep" && shows(device, set, safe));
    const earlier = this.moves.get(device.id);
    this.abandon(device.id);
    const wasInDoubt =
      outputs.openCommand(device.id) !== undefined || (!isActive(device, set) && outputs.isRunning(device));
    const move: Move = {
      command: outputs.begin(device, newId("cmd"), set, origin),
      cancel: new AbortController(),
      waitsUntilMs: earlier?.waitsUntilMs ?? clock.monotonicMs() + dependantsWaitMs,
      givesUpMs: isOwed ? undefined : clock.monotonicMs() + unowedPatienceMs,
      settlesDebt,
    };
    this.moves.set(device.id, move);

    let concludeFirstTry: (outcome: CommandOutcome) => void = () => {};
    const firstTry = new Promise<CommandOutcome>((resolve) => {
      concludeFirstTry = resolve;
    });
    move.firstTry = firstTry;
    if (earlier && shows(device, set, earlier.command.set)) earlier.successor = firstTry;
    queues.preempt(device.id, firstTry);
    journal.note(move.command.id, device.id, set, origin);
    if (isOwed)
      claims.put({
        device: device.id,
        holder: holders.debt,
        owes: set,
        untilMs: timeline.nowMs(),
        cause,
        why,
        run,
        session,
      });
    if (cause !== "request" && !isActive(device, set)) claims.interruptRuns(device);
    if (cause === "shutdown") claims.cancelReturn(device.id);
    this.onMove(device.id);
    const pursuit = this.pursue(device, move, wasInDoubt, concludeFirstTry);
    this.pursuits.set(pursuit, device.id);
    void pursuit.then(() => {
      this.pursuits.delete(pursuit);
      this.onMove(device.id);
    });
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
      if (!breach) return [];
      return [
        underWay ??
          this.protect(dependant, restingState(dependant), { cause: "interlock", why: breach.reason }),
      ];
    });
    return stopping.length > 0 ? within(clock, waitMs, Promise.all(stopping)) : undefined;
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

  /** Resolves once every move now under way has been confirmed or given up. */
  async idle(except: (deviceId: string) => boolean): Promise<void> {
    await Promise.all([...this.pursuits].flatMap(([pursuit, id]) => (except(id) ? [] : [pursuit])));
  }

  /** A newer command has been cleared, or the device has confirmed between two tries. */
  abandon(deviceId: string): void {
    this.moves.get(deviceId)?.cancel.abort();
    this.moves.get(deviceId)?.wake?.abort();
    this.moves.delete(deviceId);
  }

  /**
   * The output is known to be off or safe, so no move is owed. After a mere report its runs keep their
   * debts: one late or bouncing "off" must not make a run endless.
   */
  release(device: Device, state: State, how: "commanded" | "seen" = "commanded"): void {
    const { ledger, claims, alerts } = this.parts;
    const active = isActive(device, state);
    if (active) ledger.start(device);
    if (active === false) ledger.end(device.id);
    claims.drop(device.id, holders.debt);
    if (active === false) claims.drop(device.id, holders.limit);
    for (const claim of how === "commanded" ? claims.of(device.id) : []) {
      const isOver = !claim.kind && (claim.set ? claim.lapse : claim.endedBy);
      if (isOver && active === false) claims.drop(device.id, claim.holder);
    }
    alerts.clear(`unsafe:${device.id}`, `${device.name} has been reached again.`);
  }

  stop(): void {
    this.stopped = true;
    for (const id of [...this.moves.keys()]) this.abandon(id);
  }

  private async pursue(
    device: Device,
    move: Move,
    wasInDoubt: boolean,
    concludeFirstTry: (outcome: CommandOutcome) => void,
  ): Promise<void> {
    const { runner, clock, journal, outputs, alerts, store, interlocks, links, claims } = this.parts;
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
        claims.drop(device.id, holders.debt);
      }
      command.flying = true;
      const { moving, ...result }: RunResult = signal.aborted
        ? { status: "failed", reason: breach?.reason ?? "A newer command took its place." }
        : await runner.run(permit, signal, wasInDoubt);
      command.flying = false;
      const done = result.status === "confirmed" || (result.status === "sent" && !moving);
      const retrying = !done && !signal.aborted;
      const inherited = !done && move.firstTry && move.successor && (await move.successor);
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
        if (move.settlesDebt && result.status === "sent") this.noteUnconfirmed(device, command);
      }
      if (retrying && move.givesUpMs !== undefined && clock.monotonicMs() >= move.givesUpMs) {
        this.abandon(device.id);
        if (result.status === "failed") outputs.close(device.id, command);
        const text = `${device.name} did not take its off, and Bridle has stopped trying. ${result.reason ?? ""}`;
        return alerts.raise(`unknown:${device.id}`, text.trim());
      }
      // The alert waits a little for a link that is connecting, and longer for a device that is still moving.
      const isLate = pauseMs >= (moving ? resendSlowestMs : 8 * resendFirstMs);
      if (retrying && move.givesUpMs === undefined && (result.status === "unknown" || isLate)) {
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

  private noteUnconfirmed({ id }: Device, { set: owes, origin: { cause, why } }: OpenCommand): void {
    const { registry, claims, timeline } = this.parts;
    if (Object.keys(owes).every((field) => registry.reading(id, field)?.source !== "assumed")) return;
    claims.put({
      device: id,
      holder: holders.unconfirmed,
      owes,
      lapse: "paid",
      untilMs: timeline.nowMs() + unconfirmedMs,
      cause,
      why,
    });
  }

  /** A sync blocks the event loop, so it waits until the links have had their turn to write. */
  private flushSoon(): void {
    this.parts.clock.after(0, () => this.parts.store.flush());
  }
}
