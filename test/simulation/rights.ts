/** The oracle's record of who asked for what. Checks that nothing ran twice or ungated, and that no answer lied. */
import type { Permit } from "../../src/devices/link.js";
import type { Board } from "./board.js";
import { approvalExpiryMs, meansOn, outputs } from "./site.js";

export type Fail = (promise: string, detail: string) => void;

export interface Request {
  key: string;
  device: string;
  role: string;
  /** Absent for a toggle. */
  on?: boolean;
  forMs?: number;
  approved?: boolean;
}

interface Asked extends Request {
  /** Places in the order of events. */
  firstAsked: number;
  lastAsked: number;
  askedMs: number;
  commandIds: Set<string>;
  /** The first answer, if it was given while the disk could keep it. */
  status?: string;
}

export class Rights {
  latched = false;
  private step = 0;
  /** What was asked before this step is void: the stop was pressed, or the process ended. */
  private voidBefore = 0;
  private readonly asked = new Map<string, Asked>();
  private readonly approvals = new Map<string, Asked>();
  /** Timed requests that may still put an earlier state back. */
  private pauses: Asked[] = [];
  private readonly obeyedIds = new Set<string>();
  private readonly writtenIds = new Set<string>();
  private readonly latest = new Map<string, number>();
  private mayApplyOnBoot = false;

  constructor(
    private readonly board: Board,
    private readonly nowMs: () => number,
    private readonly fail: Fail,
  ) {}

  ask(request: Request): void {
    const lastAsked = ++this.step;
    const first = { ...request, firstAsked: lastAsked, commandIds: new Set<string>() };
    const asked = Object.assign(this.asked.get(request.key) ?? first, { lastAsked, askedMs: this.nowMs() });
    this.asked.set(request.key, asked);
    if (request.forMs) this.pauses.push(asked);
  }

  /** An approval counts only from the owner, in time, and with no stop or restart since it was asked for. */
  decide(id: string, role: string, approve: boolean): void {
    const asked = this.approvals.get(id);
    if (!asked || (role !== "owner" && (approve || role !== asked.role))) return;
    this.approvals.delete(id);
    const isInTime = this.nowMs() - asked.askedMs <= approvalExpiryMs;
    if (approve && isInTime && asked.lastAsked > this.voidBefore)
      this.ask({ ...asked, key: id, approved: true, status: undefined } as Request);
  }

  answered(key: string, { status, set, approvalId }: { status: string; set: object; approvalId?: string }) {
    const asked = this.asked.get(key);
    if (!asked) return this.fail("ungated", `a void approval gave the status ${status}`);
    const on = meansOn(asked.device, set);
    const since = (event: string) =>
      (this.latest.get(`${event} ${asked.device} ${on}`) ?? 0) > asked.firstAsked;
    const lie = (detail: string) =>
      this.fail("false claim", `${asked.device} ${key} was ${status}, but ${detail}`);
    if (asked.status && asked.status !== status) lie(`was first ${asked.status}`);
    if (!this.board.diskFull) asked.status = status;
    if (approvalId && !this.asked.has(approvalId) && !this.latest.has(approvalId)) {
      this.latest.set(approvalId, this.step);
      this.approvals.set(approvalId, { ...asked, on, askedMs: this.nowMs() });
    }

    if (["refused", "needs_approval", "failed"].includes(status) && asked.commandIds.size > 0)
      lie("it was sent");
    if ((status === "sent" || status === "confirmed") && !since("written")) lie("nothing was sent");
    if (status !== "confirmed") return;
    const isAcknowledged = on && outputs[asked.device].link === "wire";
    // An acknowledgement may come once a short run is over, and is checked against what was really done.
    if (!isAcknowledged && outputs[asked.device].off && !since("told")) lie("the device never said so");
    if (isAcknowledged && ![...asked.commandIds].some((id) => this.obeyedIds.has(id)))
      lie("it was never done");
  }

  pressStop(): number {
    this.latched = true;
    this.voidBefore = ++this.step;
    this.pauses = [];
    return this.step;
  }

  stopReported(pressedStep: number, { safe }: { safe: string[] }): void {
    for (const device of safe) {
      if ((this.latest.get(`written ${device} false`) ?? 0) > pressedStep) continue;
      this.fail("false claim", `the stop called ${device} safe, but sent nothing`);
    }
  }

  /** A press that was never answered may not have reached the disk, and then nothing was promised. */
  processEnded(rebooted: boolean, stopWasAnswered: boolean): void {
    this.voidBefore = ++this.step;
    this.mayApplyOnBoot ||= rebooted;
    if (stopWasAnswered) return;
    this.latched = this.board.latch.latched;
    if (!this.latched) this.pauses = [...this.asked.values()].filter(({ forMs }) => forMs);
  }

  obeyed(commandId: string): void {
    this.obeyedIds.add(commandId);
  }

  told(device: string, on: boolean): void {
    this.latest.set(`told ${device} ${on}`, ++this.step);
  }

  /** Returns how long the command was asked to last. */
  written({ device: { id: device }, set, commandId }: Permit): number | undefined {
    const output = outputs[device];
    const on = meansOn(device, set);
    this.latest.set(`written ${device} ${on}`, ++this.step);
    const ungated = (detail: string) => void this.fail("ungated", `${device} was sent ${on} ${detail}`);
    if (!on && !output.essential) return;
    if (!on && this.mayEndTimedRun(device)) return;

    const row = this.board.journalled(commandId);
    if (!row) return ungated("before it was on disk");
    if (this.latched) return ungated("under the emergency stop");
    const isResend = this.writtenIds.has(commandId);
    this.writtenIds.add(commandId);
    if (isResend && output.link !== "wire") this.fail("twice", `${device} was sent ${commandId} again`);
    const asked = this.asked.get(row.request_key ?? "");
    if (!asked) {
      if (!isResend && !this.takeDeferred(device, on, row.caller)) ungated("though nobody asked");
      return row.for_ms ?? undefined;
    }

    if (asked.commandIds.add(commandId).size > 1) this.fail("twice", `${device} ${asked.key} ran again`);
    if (asked.status && !isResend) ungated(`after it was ${asked.status}`);
    if (asked.device !== device || (asked.on ?? on) !== on) ungated("though something else was asked");
    if (asked.role === "viewer" || (output.ownerOnly && asked.role !== "owner"))
      ungated(`for the ${asked.role}`);
    if (asked.lastAsked < this.voidBefore) ungated("for a request from before a stop or a restart");
    if (output.approve === (on ? "on" : "off") && !asked.approved) ungated("without approval");
    return asked.forMs;
  }

  private mayEndTimedRun(device: string): boolean {
    return [...this.asked.values()].some((asked) => asked.device === device && asked.forMs && asked.approved);
  }

  /** The end of "off for ten minutes", or `on_boot`. Each is good once. */
  private takeDeferred(device: string, on: boolean, caller: string): boolean {
    if (caller === "bridle") {
      const may = this.mayApplyOnBoot && device === "chiller";
      this.mayApplyOnBoot = false;
      return may;
    }
    const index = this.pauses.findIndex(
      (pause) =>
        pause.device === device &&
        pause.on !== on &&
        pause.role !== "viewer" &&
        (pause.approved || !outputs[device].approve),
    );
    return index >= 0 && this.pauses.splice(index, 1).length > 0;
  }
}
