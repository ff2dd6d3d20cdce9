import { EventEmitter } from "node:events";
import { LRUCache } from "lru-cache";
import { toBridleError } from "../core/errors.js";
import { newId } from "../core/ids.js";
import type { Device, State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import type { Approvals } from "./approvals.js";
import { book } from "./booking.js";
import { absoluteValues, refuse } from "./changes.js";
import { type CommandOutcome, type CommandRequest, type RefusalCode, wentThrough } from "./command.js";
import type { Origin } from "./journal.js";
import { type Clearance, type JudgeParts, judge, type Verdict } from "./judge.js";
import { overrideInWords } from "./overrides.js";
import { issuePermit } from "./runner.js";

/** The refusals by a device's own limits, which raise an alert. */
const limitCodes: RefusalCode[] = ["max_on", "max_per_day", "min_off"];

const queueFull = refuse("busy", "Too many commands are waiting for that device. Try again.");
const shuttingDown = refuse("busy", "Bridle is shutting down.");

export interface GateParts extends JudgeParts {
  approvals: Approvals;
}

interface GateEvents {
  /** Its claims have been booked, and it is on its way. */
  cleared: [Clearance, CommandRequest];
  outcome: [CommandOutcome, CommandRequest];
}

/** The only way from any caller to any device. It emits `outcome` for every request that it concludes. */
export class Gate extends EventEmitter<GateEvents> {
  private readonly underWay = new Map<string, Promise<CommandOutcome>>();
  /** Outcomes that a full disk has kept out of the journal so far. */
  private readonly unstored = new LRUCache<string, CommandOutcome>({ max: 1_000 });
  private closed = false;

  constructor(private readonly parts: GateParts) {
    super();
    this.setMaxListeners(0);
  }

  /** What `submit` would decide right now. Sends and stores nothing. */
  vet(request: CommandRequest): Verdict {
    return judge(request, this.parts);
  }

  /** A refusal is an outcome, not an error. */
  submit(request: CommandRequest): Promise<CommandOutcome> {
    if (request.key === undefined) return this.admit(request);
    const key = JSON.stringify([request.caller.id, request.key]);
    try {
      const earlier =
        this.underWay.get(key) ??
        this.unstored.get(key) ??
        this.parts.journal.byKey(request.caller, request.key)?.outcome;
      if (earlier) return Promise.resolve(earlier);
    } catch {
      return this.admit(
        request,
        refuse("storage", "I cannot read the journal, so I cannot tell if this is a repeat."),
      );
    }
    const outcome = this.admit(request)
      .then((concluded) => {
        if (!this.parts.store.flush()) this.unstored.set(key, concluded);
        return concluded;
      })
      .finally(() => this.underWay.delete(key));
    this.underWay.set(key, outcome);
    return outcome;
  }

  /** For a shutdown: voids what is waiting, and takes only protective moves from now on. */
  close(): void {
    this.closed = true;
    this.parts.queues.preemptAll();
  }

  /** With `refusal`, only a protective move goes through. */
  private async admit(
    request: CommandRequest,
    refusal = this.closed ? shuttingDown : undefined,
  ): Promise<CommandOutcome> {
    const isAbsolute = Object.values(request.set).every((change) => typeof change !== "object");
    const early = isAbsolute ? this.vet(request) : undefined;
    const enqueue = () =>
      this.parts.queues.enqueue(request.device, (preempted) => this.atHeadOfQueue(request, preempted));
    const outcome = await (early?.kind === "cleared" && early.protective
      ? this.protect(early, request)
      : ((refusal ? undefined : enqueue()) ?? this.decline(refusal ?? queueFull, request)));
    this.emit("outcome", outcome, request);
    return outcome;
  }

  private async atHeadOfQueue(request: CommandRequest, preempted: AbortSignal): Promise<CommandOutcome> {
    let verdict = this.vet(request);
    if (verdict.kind === "cleared" && !verdict.protective && !preempted.aborted) {
      const stopping = this.parts.guardian.stopDependants(verdict.device, verdict.set);
      if (stopping) {
        // The second look catches a dependant that was started during the wait.
        const stopped =
          (await stopping)?.every(wentThrough) &&
          !this.parts.guardian.stopDependants(verdict.device, verdict.set);
        const reason = `Something that depends on ${verdict.device.name} has not confirmed that it stopped.`;
        verdict = stopped ? this.vet(request) : { ...refuse("interlock", reason), set: verdict.set };
      }
    }
    if (verdict.kind !== "cleared") return this.decline(verdict, request);
    if (verdict.protective) return this.protect(verdict, request);
    if (preempted.aborted) {
      const reason = this.closed
        ? shuttingDown.reason
        : `${verdict.device.name} was made safe while this was waiting.`;
      return this.decline({ ...refuse("expired", reason), set: verdict.set }, request);
    }
    return this.carryOut(verdict, request, preempted);
  }

  private async protect(clearance: Clearance, request: CommandRequest): Promise<CommandOutcome> {
    const { device, set } = clearance;
    const moving = this.parts.guardian.protect(device, set, originOf(request));
    book(device.id, clearance.booking, this.parts.claims);
    this.emit("cleared", clearance, request);
    return withTerms(await moving, clearance);
  }

  /** Nothing yields between the verdict and the synced intent, so no other command slips in between. */
  private async carryOut(clearance: Clearance, request: CommandRequest, preempted: AbortSignal) {
    const { journal, guardian, outputs, runner, store, claims, ledger } = this.parts;
    const { device, set, implied, booking } = clearance;
    const commandId = newId("cmd");
    const origin = originOf(request);
    const unstart = isActive(device, set) ? ledger.start(device) : undefined;
    const unbook = book(device.id, booking, claims);
    const takeBack = () => {
      unstart?.();
      unbook();
    };
    try {
      journal.intend(commandId, device.id, set, origin);
    } catch (error) {
      takeBack();
      const reason = `${toBridleError(error).message} I send nothing that I cannot record.`;
      return this.decline({ ...refuse("storage", reason), set }, request);
    }
    guardian.abandon(device.id);
    const earlier = outputs.openCommand(device.id);
    const command = outputs.begin(device, commandId, set, origin);
    const permit = issuePermit({ commandId, device, set, implied, forMs: booking.forMs, protective: false });
    const running = runner.run(permit, preempted, earlier !== undefined);
    this.emit("cleared", clearance, request);
    const { moving: _moving, ...result } = await running;
    command.flying = false;

    const { status } = result;
    const isLatest = outputs.openCommand(device.id) === command;
    if (status === "failed" && isLatest) {
      outputs.close(device.id, command, earlier);
      takeBack();
    } else if (status === "unknown" && isLatest) {
      this.parts.alerts.raise(
        `unknown:${device.id}`,
        `${device.name} may or may not have obeyed. ${result.reason}`,
      );
    } else if (isLatest) {
      // A command that left power alone says nothing about an earlier, unanswered one that did not.
      outputs.close(
        device.id,
        command,
        isActive(device, set) === undefined && earlier?.mayBeOn ? earlier : undefined,
      );
      this.afterSuccess(device, set);
    }
    const bare = { device: device.id, set, ...result, commandId };
    const outcome = status === "failed" || !isLatest ? bare : withTerms(bare, clearance);
    journal.conclude(commandId, outcome, origin);
    store.flush();
    return outcome;
  }

  private afterSuccess(device: Device, set: State): void {
    const { guardian, alerts, outputAlerts } = this.parts;
    const active = isActive(device, set);
    if (active === false) guardian.release(device, set);
    alerts.clear(`unknown:${device.id}`, `${device.name} is answering again.`);
    if (active) outputAlerts.started(device);
  }

  private decline(verdict: Exclude<Verdict, Clearance>, request: CommandRequest): CommandOutcome {
    const { journal, outputAlerts, registry, interlocks } = this.parts;
    const outcome = this.declined(verdict, request);
    const commandId = newId("cmd");
    journal.note(commandId, request.device, outcome.set, originOf(request));
    journal.conclude(commandId, outcome, originOf(request));
    const { code, reason } = outcome;
    const device = verdict.set && registry.device(request.device);
    const isInterlock = code === "interlock" || code === "no_reading";
    if (
      device &&
      code &&
      !request.claim &&
      (isInterlock ? interlocks.fault(device) : limitCodes.includes(code))
    ) {
      const asker = request.holder
        ? `"${request.holder.by}" could not start ${device.name}.`
        : "A command was refused.";
      outputAlerts.refused(device, code, `${asker} ${reason}`);
    }
    return outcome;
  }

  private declined(verdict: Exclude<Verdict, Clearance>, request: CommandRequest): CommandOutcome {
    const { device } = request;
    const { reason, set = absoluteValues(request.set) } = verdict;
    if (verdict.kind === "refused") {
      const { code, heldBy } = verdict;
      return { device, set, status: "refused", code, reason, ...(heldBy && { heldBy }) };
    }
    try {
      const approvalId = this.parts.approvals.openForCommand(verdict.device, set, reason, request);
      return { device, set, status: "needs_approval", reason, approvalId };
    } catch (error) {
      const { code, message } = toBridleError(error);
      return { device, set, status: "refused", code: code === "busy" ? code : "storage", reason: message };
    }
  }
}

function originOf(request: CommandRequest): Origin {
  const { caller, key, run, session, forMs, expiresMs, stopCount, claim, holder } = request;
  return {
    caller,
    cause: "request",
    by: (holder ?? claim)?.by,
    key,
    run,
    session,
    forMs,
    expiresMs,
    stopCount,
  };
}

function withTerms(outcome: CommandOutcome, { booking: { terms }, note }: Clearance): CommandOutcome {
  const notes = [outcome.reason, note, terms.overrides && overrideInWords(terms.overrides)].filter(Boolean);
  return { ...outcome, ...terms, ...(notes.length > 0 && { reason: notes.join(" ") }) };
}
