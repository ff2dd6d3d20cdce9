import { EventEmitter } from "node:events";
import { toBridleError } from "../core/errors.js";
import { newId } from "../core/ids.js";
import type { Device, State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import type { Approvals } from "./approvals.js";
import { refuse } from "./changes.js";
import type { CommandOutcome, CommandRequest, RefusalCode } from "./command.js";
import type { DelayedCommands } from "./delayed.js";
import type { Origin } from "./journal.js";
import { type Clearance, type JudgeParts, judge, type Verdict } from "./judge.js";
import { issuePermit } from "./runner.js";

/** A run that the device's own policy refused is worth an alert. A slip of the tongue is not. */
const alertingCodes: RefusalCode[] = ["interlock", "max_on", "max_per_day", "min_off"];

export interface GateParts extends JudgeParts {
  approvals: Approvals;
  delayed: DelayedCommands;
}

/** The only way from any caller to any device. It emits `outcome` for every request that it concludes. */
export class Gate extends EventEmitter<{ outcome: [CommandOutcome, CommandRequest] }> {
  private readonly underWay = new Map<string, Promise<CommandOutcome>>();

  constructor(private readonly parts: GateParts) {
    super();
  }

  /** What `submit` would decide right now. Sends and stores nothing. */
  vet(request: CommandRequest): Verdict {
    return judge(request, this.parts);
  }

  /** A refusal is an outcome, not an error. */
  submit(request: CommandRequest): Promise<CommandOutcome> {
    if (request.key === undefined) return this.admit(request);
    const key = JSON.stringify([request.caller.id, request.key]);
    const earlier = this.underWay.get(key) ?? this.parts.journal.byKey(request.caller, request.key)?.outcome;
    if (earlier) return Promise.resolve(earlier);
    const outcome = this.admit(request).finally(() => this.underWay.delete(key));
    this.underWay.set(key, outcome);
    return outcome;
  }

  private async admit(request: CommandRequest): Promise<CommandOutcome> {
    const isAbsolute = Object.values(request.set).every((change) => typeof change !== "object");
    const early = isAbsolute ? this.vet(request) : undefined;
    const outcome = await (early?.kind === "cleared" && early.protective
      ? this.protect(early, request)
      : (this.parts.queues.enqueue(request.device, (preempted) => this.atHeadOfQueue(request, preempted)) ??
        this.decline(refuse("busy", "Too many commands are waiting for that device. Try again."), request)));
    this.emit("outcome", outcome, request);
    return outcome;
  }

  private async atHeadOfQueue(request: CommandRequest, preempted: AbortSignal): Promise<CommandOutcome> {
    let verdict = this.vet(request);
    if (verdict.kind === "cleared" && !verdict.protective && !preempted.aborted) {
      const stopping = this.parts.guardian.stopDependants(verdict.device, verdict.set);
      if (stopping) {
        const stopped = (await stopping)?.every(({ status }) => status === "confirmed" || status === "sent");
        const reason = `Something that depends on ${verdict.device.name} has not confirmed that it stopped.`;
        verdict = stopped ? this.vet(request) : { ...refuse("interlock", reason), set: verdict.set };
      }
    }
    if (verdict.kind !== "cleared") return this.decline(verdict, request);
    if (verdict.protective) return this.protect(verdict, request);
    if (preempted.aborted) {
      const reason = `${verdict.device.name} was made safe while this was waiting.`;
      return this.decline({ ...refuse("expired", reason), set: verdict.set }, request);
    }
    return this.carryOut(verdict, request, preempted);
  }

  private async protect(clearance: Clearance, request: CommandRequest): Promise<CommandOutcome> {
    const { device, set } = clearance;
    const moving = this.parts.guardian.protect(device, set, originOf(request));
    // Under the stop nothing may come back on, so no way back is promised.
    const stop = this.parts.stopState();
    const restore = stop.latched || stop.count !== request.stopCount ? undefined : clearance.restore;
    this.parts.delayed.replace(device.id, restore, request);
    return withTerms(await moving, { ...clearance, restore });
  }

  /** Nothing yields between the verdict and the synced intent, so no other command slips in between. */
  private async carryOut(clearance: Clearance, request: CommandRequest, preempted: AbortSignal) {
    const { journal, guardian, outputs, runner, store } = this.parts;
    const { device, set, implied, hold } = clearance;
    const commandId = newId("cmd");
    const origin = originOf(request);
    const takeBack = this.book(clearance, request);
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
    const permit = issuePermit({ commandId, device, set, implied, forMs: hold?.forMs, protective: false });
    const result = await runner.run(permit, preempted, earlier !== undefined);
    command.flying = false;

    const { status } = result;
    const isLatest = outputs.openCommand(device.id) === command;
    if (status === "failed" && isLatest) {
      outputs.close(device.id, command, earlier);
      takeBack();
    } else if (status === "unknown") {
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
    const outcome = status === "failed" ? bare : withTerms(bare, clearance);
    journal.conclude(commandId, outcome, origin);
    store.flush();
    return outcome;
  }

  /** Books the run, its hold and its way back, to be committed with the intent. Returns how to undo that. */
  private book({ device, set, hold, restore }: Clearance, request: CommandRequest): () => void {
    const { guardian, ledger, delayed, timeline } = this.parts;
    const { holds } = guardian;
    const active = isActive(device, set);
    const earlierHold = holds.get(device.id);
    const unstart = active ? ledger.start(device) : undefined;
    if (hold) holds.set({ id: device.id, dueMs: timeline.nowMs() + hold.forMs, payload: hold.payload });
    else if (active) holds.clear(device.id);
    const unreplace = delayed.replace(device.id, restore, request, set);
    return () => {
      unstart?.();
      unreplace();
      if (earlierHold) holds.set(earlierHold);
      else holds.clear(device.id);
    };
  }

  private afterSuccess(device: Device, set: State): void {
    const { guardian, alerts } = this.parts;
    const active = isActive(device, set);
    if (active === false) guardian.release(device, set);
    alerts.clear(`unknown:${device.id}`, `${device.name} is answering again.`);
    if (!active) return;
    for (const kind of ["refused", "cutoff", "unsafe"]) {
      alerts.clear(`${kind}:${device.id}`, `${device.name} is running again.`);
    }
  }

  private decline(verdict: Exclude<Verdict, Clearance>, request: CommandRequest): CommandOutcome {
    const { journal, alerts, store } = this.parts;
    const outcome = this.declined(verdict, request);
    const commandId = newId("cmd");
    journal.note(commandId, request.device, outcome.set, originOf(request));
    journal.conclude(commandId, outcome, originOf(request));
    const lacksReading = outcome.code === "no_reading" && verdict.set !== undefined;
    if (lacksReading || (outcome.code && alertingCodes.includes(outcome.code))) {
      alerts.raise(`refused:${request.device}`, `A command was refused. ${outcome.reason}`);
    }
    if (request.key !== undefined) store.flush();
    return outcome;
  }

  private declined(verdict: Exclude<Verdict, Clearance>, request: CommandRequest): CommandOutcome {
    const { device } = request;
    const { reason, set = plainValues(request) } = verdict;
    if (verdict.kind === "refused") return { device, set, status: "refused", code: verdict.code, reason };
    try {
      const approvalId = this.parts.approvals.openForCommand(verdict.device, set, reason, request);
      return { device, set, status: "needs_approval", reason, approvalId };
    } catch (error) {
      const { code, message } = toBridleError(error);
      return { device, set, status: "refused", code: code === "busy" ? code : "storage", reason: message };
    }
  }
}

function originOf({ caller, key, run, session, forMs, expiresMs, stopCount }: CommandRequest): Origin {
  return { caller, cause: "request", key, run, session, forMs, expiresMs, stopCount };
}

function plainValues({ set }: CommandRequest): State {
  return Object.fromEntries(Object.entries(set).filter(([, change]) => typeof change !== "object")) as State;
}

function withTerms(outcome: CommandOutcome, { hold, restore, note }: Clearance): CommandOutcome {
  const cause = hold?.payload.cause;
  const limit = cause === "max_on" || cause === "max_per_day" ? cause : undefined;
  return {
    ...outcome,
    ...(hold && { hold: { forMs: hold.forMs, timer: hold.payload.timer, ...(limit && { limit }) } }),
    ...(restore && { restoreAfterMs: restore.afterMs }),
    ...(note && { reason: [outcome.reason, note].filter(Boolean).join(" ") }),
  };
}
