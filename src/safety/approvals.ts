import type { Caller } from "../core/caller.js";
import { type Clock, isoTime } from "../core/clock.js";
import { dayMs, minuteMs } from "../core/duration.js";
import { BridleError } from "../core/errors.js";
import { newId } from "../core/ids.js";
import { sameSecret } from "../core/secret.js";
import { commandInWords } from "../devices/command-words.js";
import type { Device, State } from "../devices/device.js";
import { guardsEntry } from "../devices/kinds.js";
import type { Alerts } from "../observability/alerts.js";
import type { Log } from "../observability/event-log.js";
import type { Store } from "../store/store.js";
import type { CommandOutcome, CommandRequest } from "./command.js";
import type { SafetyConfig } from "./config.js";
import type { LatchState } from "./latch.js";
import type { Roles } from "./roles.js";

const migrations = [
  `CREATE TABLE approvals (
    id TEXT PRIMARY KEY, ts_ms INTEGER NOT NULL, status TEXT NOT NULL, decided_by TEXT, request TEXT NOT NULL)`,
];

const pendingMax = 100;
const wrongPinsMax = 3;
const pinLockoutMs = 15 * minuteMs;

export interface ApprovalRequest {
  /** Names the handler that acts once it is approved. */
  kind: string;
  /** Exactly what is approved, as plain data. */
  subject: unknown;
  /** What the approver reads. */
  summary: string;
  caller: Caller;
  /** It lets someone in, so a spoken yes is not enough. */
  guardsEntry: boolean;
  run?: string;
  session?: string;
}

export interface Approval extends ApprovalRequest {
  id: string;
  expiresAt: string;
  expiresMs: number;
  stopCount: number;
}

export type CommandSubject = Pick<CommandRequest, "device" | "forMs"> & { set: State };

/** What came of a decision: the command's outcome, or a sentence from whatever else was approved. */
export type Decision = CommandOutcome | { status: "ok" | "refused"; reason: string };

/** A request that came to nothing. */
export interface Declined {
  id: string;
  summary: string;
  reason: string;
}

type Status = "pending" | "approved" | "denied" | "expired" | "void";

const deniedInWords = "Turned down. Nothing was changed.";
const closedInWords: Record<Exclude<Status, "pending">, string> = {
  approved: "That request has already been approved, and an approval works once.",
  denied: "That request has already been turned down.",
  expired: "That request has expired. Ask again if you still want it.",
  void: "That request lapsed at an emergency stop or a restart, or with its caller. Ask again if you still want it.",
};

interface ApprovalsParts {
  store: Store;
  clock: Clock;
  log: Log;
  alerts: Alerts;
  roles: Roles;
  stopState(): LatchState;
  config: SafetyConfig["approvals"];
}

/** The queue of requests that wait for a person. Deciding is a right of its own, and never a tool. */
export class Approvals {
  private readonly waiting = new Map<string, Approval>();
  private readonly handlers = new Map<string, (approval: Approval) => Promise<Decision>>();
  private wrongPinsMs: number[] = [];

  constructor(private readonly parts: ApprovalsParts) {
    const { store } = parts;
    store.migrate("approvals", migrations);
    store.defer(() => store.run("UPDATE approvals SET status = 'void' WHERE status = 'pending'"));
  }

  onApproved(kind: string, handler: (approval: Approval) => Promise<Decision>): void {
    this.handlers.set(kind, handler);
  }

  /** Throws if the queue is full or the disk refuses. */
  open(request: ApprovalRequest): string {
    const { store, clock, config, log, alerts, roles } = this.parts;
    if (this.pending().length >= pendingMax)
      throw new BridleError("busy", "Too many requests are waiting for approval.");
    const approval: Approval = {
      ...request,
      id: newId("ok"),
      expiresAt: isoTime(clock.wallMs() + config.expire_after),
      expiresMs: clock.monotonicMs() + config.expire_after,
      stopCount: this.parts.stopState().count,
    };
    const { id, summary, caller, run, session } = approval;
    store.transaction(() =>
      store.run(
        "INSERT INTO approvals VALUES (?, ?, 'pending', NULL, ?)",
        id,
        clock.wallMs(),
        JSON.stringify(request),
      ),
    );
    this.waiting.set(id, approval);
    log("info", "approval", { id, status: "pending", summary, caller: caller.id }, { run, session });
    if (!roles.can(caller, "approve") || caller.channel === "automation") {
      alerts.notice(
        `approval:${id}`,
        `${caller.id} asks for approval: ${summary} Answer with: bridle approve ${id}`,
      );
    }
    return id;
  }

  openForCommand(device: Device, set: State, reason: string, request: CommandRequest): string {
    const { caller, forMs, run, session } = request;
    return this.open({
      kind: "command",
      subject: { device: device.id, set, forMs } satisfies CommandSubject,
      summary: `${device.name}: ${commandInWords(set, forMs, device.fields)}. ${reason}`,
      guardsEntry: guardsEntry(device),
      caller,
      run,
      session,
    });
  }

  pending(): Approval[] {
    const { count } = this.parts.stopState();
    const { size } = this.waiting;
    for (const approval of this.waiting.values()) {
      if (approval.stopCount !== count || !this.parts.roles.current(approval.caller))
        this.close(approval, "void");
      else if (this.parts.clock.monotonicMs() > approval.expiresMs) this.close(approval, "expired");
    }
    if (this.waiting.size < size) this.parts.store.flush();
    return [...this.waiting.values()];
  }

  /** Its requests of the last day that another turned down or that lapsed, newest first. */
  declinedOf({ id: caller }: Caller): Declined[] {
    const { store, clock } = this.parts;
    const rows = store.all<{ id: string; summary: string; status: Status }>(
      `SELECT id, request ->> 'summary' AS summary, status FROM approvals
      WHERE rowid > (SELECT max(rowid) FROM approvals) - ${pendingMax} AND ts_ms > @sinceMs
        AND request ->> '$.caller.id' = @caller AND request ->> '$.caller.channel' != 'automation'
        AND decided_by IS NOT @caller ORDER BY rowid DESC`,
      { caller, sinceMs: clock.wallMs() - dayMs },
    );
    return rows.flatMap(({ id, summary, status }) => {
      if (status === "pending" || status === "approved") return [];
      return { id, summary, reason: status === "denied" ? deniedInWords : closedInWords[status] };
    });
  }

  /** Why this caller's plain yes would not do, if it would not. */
  obstacle(id: string, approver: Caller): "no_right" | "pin" | "other_channel" | undefined {
    const approval = this.waiting.get(id);
    const isOwn = approval?.caller.id === approver.id;
    if (!this.parts.roles.can(approver, "approve") || (isOwn && approver.role !== "owner")) return "no_right";
    if (!approval?.guardsEntry || approver.channel !== "voice") return undefined;
    return this.parts.config.pin === undefined ? "other_channel" : "pin";
  }

  /** Throws `not_found` or `forbidden`. Anyone may withdraw a request of their own. `run` is the turn that answers. */
  async decide(
    id: string,
    approver: Caller,
    approve: boolean,
    pin?: string,
    run?: string,
  ): Promise<Decision> {
    const { store, roles } = this.parts;
    const approval = this.pending().find((candidate) => candidate.id === id);
    if (approve || approval?.caller.id !== approver.id) roles.demand(approver, "approve");
    if (!approval) return this.alreadyClosed(id);
    if (!approve) {
      this.close(approval, "denied", approver);
      store.flush();
      return { status: "refused", reason: deniedInWords };
    }
    this.checkApprover(id, approver, pin);
    this.close(approval, "approved", approver);
    if (!store.flush())
      return { status: "refused", reason: "I cannot write to the disk, so nothing was changed." };
    const handler = this.handlers.get(approval.kind);
    if (!handler) throw new BridleError("internal", `Nothing handles approvals of kind ${approval.kind}.`);
    return handler({ ...approval, run: run ?? approval.run });
  }

  prune(keepMs: number): void {
    const { store, clock } = this.parts;
    if (clock.isWallTrusted()) store.run("DELETE FROM approvals WHERE ts_ms < ?", clock.wallMs() - keepMs);
    store.run("DELETE FROM approvals WHERE rowid <= (SELECT max(rowid) FROM approvals) - 10000");
  }

  private checkApprover(id: string, approver: Caller, pin: string | undefined): void {
    const obstacle = this.obstacle(id, approver);
    if (obstacle === "no_right")
      throw new BridleError("forbidden", "Someone else must approve your own request.");
    if (obstacle === "other_channel") {
      throw new BridleError("forbidden", `A spoken yes cannot open a door. Use: bridle approve ${id}`);
    }
    if (obstacle !== "pin") return;
    const nowMs = this.parts.clock.monotonicMs();
    this.wrongPinsMs = this.wrongPinsMs.filter((atMs) => nowMs - atMs < pinLockoutMs);
    if (this.wrongPinsMs.length >= wrongPinsMax) {
      throw new BridleError("forbidden", `Too many wrong PINs. Use: bridle approve ${id}`);
    }
    if (pin === undefined) throw new BridleError("forbidden", "That needs the PIN.");
    if (sameSecret(pin, this.parts.config.pin ?? "")) return;
    if (this.wrongPinsMs.push(nowMs) === wrongPinsMax) {
      this.parts.alerts.notice("pin", `${wrongPinsMax} wrong PINs were spoken at ${approver.id}.`);
    }
    throw new BridleError("forbidden", "That is not the PIN.");
  }

  private alreadyClosed(id: string): Decision {
    const { store } = this.parts;
    store.flush();
    const row = store.get<{ status: Status }>("SELECT status FROM approvals WHERE id = ?", id);
    if (!row) throw new BridleError("not_found", `There is no approval with the id "${id}".`);
    return { status: "refused", reason: closedInWords[row.status === "pending" ? "void" : row.status] };
  }

  private close({ id, run, session }: Approval, status: Status, by?: Caller): void {
    const { store, log } = this.parts;
    this.waiting.delete(id);
    store.defer(() =>
      store.run("UPDATE approvals SET status = ?, decided_by = ? WHERE id = ?", status, by?.id ?? null, id),
    );
    log("info", "approval", { id, status, by: by?.id }, { run, session });
  }
}
