import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { Caller } from "../core/caller.js";
import type { Cancel } from "../core/clock.js";
import { minuteMs } from "../core/duration.js";
import { BridleError } from "../core/errors.js";
import type { Device, State } from "../devices/device.js";
import type { Report } from "../devices/registry.js";
import { Applier, failureOf } from "./applier.js";
import { approvalReason } from "./approval-policy.js";
import { book, planBooking } from "./booking.js";
import { shows } from "./changes.js";
import {
  type Claim,
  clashes,
  type HolderId,
  holders,
  isSuspension,
  offOwed,
  ranks,
  stillOwes,
  wantsOn,
} from "./claim.js";
import type { CommandOutcome } from "./command.js";
import { Debts } from "./debts.js";
import type { Gate, GateParts } from "./gate.js";
import { judgeOverride } from "./overrides.js";

/** How long links and rules have after a start to bring their devices and reconfirm their claims. */
const startGraceMs = minuteMs;
const wall: Caller = { id: "someone at the device", role: "owner", channel: "wall" };

export type StandingClaim = Omit<Claim, "sinceMs"> & Required<Pick<Claim, "kind" | "set">>;

/** Works out what each output should be whenever a claim, a reading or a link changes. */
export class Keeper extends EventEmitter<{ overridden: [Claim, { sweeping: boolean }]; released: [Device] }> {
  readonly applier: Applier;
  /** Called when an output is handed back. Says whether anything was waiting for that. */
  onRelease: (device: Device) => boolean = () => false;
  private readonly debts: Debts;
  private readonly alarms = new Map<string, Cancel>();
  private readonly touched = new Set<string>();
  private startedMs: number | undefined;

  constructor(
    private readonly parts: GateParts,
    gate: Gate,
  ) {
    super();
    this.setMaxListeners(0);
    const { claims, registry, guardian, interlocks, rivals, links } = parts;
    const touchAround = ({ id }: Pick<Device, "id">) => {
      for (const other of [id, ...(rivals.get(id) ?? [])]) this.touch(other);
      for (const dependant of interlocks.dependants(id)) this.touch(dependant.id);
    };
    this.debts = new Debts(parts);
    this.applier = new Applier(parts, gate, (id) => this.touch(id, true));
    // After a reload the links that it did not touch have stayed in step.
    for (const { device } of claims.all())
      this.applier.forget(device, registry.presence(device) === "unavailable");
    claims.onChange = (id) => this.touch(id, true);
    links.isHeld = (id) => claims.of(id).some(stillOwes);
    guardian.onMove = (id) => {
      this.applier.forget(id, false);
      touchAround({ id });
    };
    registry.on("report", ({ device }) => touchAround(device));
    registry.on("device", touchAround);
    registry.on("presence", (device, presence) => {
      if (presence === "unavailable") this.applier.forget(device.id, true);
      touchAround(device);
    });
    gate.on("cleared", ({ booking, device }, { sweeping = false, claim }) => {
      if (!claim) this.applier.forget(device.id, false);
      for (const rule of booking.overridden) this.emit("overridden", rule, { sweeping });
    });
    gate.on("outcome", ({ device: id }) => touchAround({ id }));
  }

  /** Pays what fell due while Bridle was down, before it returns. */
  start(): void {
    const { claims, registry, interlocks, timeline } = this.parts;
    this.startedMs = timeline.nowMs();
    const ids = new Set(claims.all().map(({ device }) => device));
    for (const { id } of interlocks.dependantsFirst([...ids].flatMap((id) => registry.device(id) ?? [])))
      this.review(id);
    for (const id of ids) this.touch(id);
  }

  stop(): void {
    this.startedMs = undefined;
    for (const cancel of this.alarms.values()) cancel();
  }

  /** Lodges or updates a standing claim. It resolves with what came of the command, if one went out at once. */
  async hold(given: StandingClaim): Promise<CommandOutcome | undefined> {
    const { claims, registry } = this.parts;
    const device = registry.device(given.device);
    if (!device) return undefined;
    const earlier = claims.get(device.id, given.holder);
    const isOn = wantsOn(device, given);
    const isEdge = !earlier?.kind || wantsOn(device, earlier) !== isOn;
    const owes = given.owes ?? (isOn ? earlier?.owes : undefined);
    const claim = { ...given, owes, ...(!isEdge && { sinceMs: earlier.sinceMs }) };
    const asStored = (each: object | undefined) =>
      each && JSON.parse(JSON.stringify({ ...each, run: undefined }));
    if (isDeepStrictEqual(asStored(claim), asStored(earlier))) return undefined;
    const stored = claims.put(claim);
    if (isEdge) this.debts.noteRuleChange(device, stored);
    if (isEdge && earlier && !isOn) void this.debts.pay(device, earlier, "ended");
    // A device that was given a time must be told that it no longer applies.
    const wasTimed = claims.of(device.id).some(({ timer, set }) => timer && set);
    if (isEdge && isOn && wasTimed) this.applier.forget(device.id, true);
    // Lets the review that the claim has queued send its command.
    await undefined;
    return this.applier.outcomeFor(device.id, given.holder);
  }

  /** The holder is done with an output, or with all of them: its claims end, and their debts are paid. */
  end(holder: HolderId, which: (claim: Claim) => boolean = () => true): Promise<CommandOutcome>[] {
    return this.debts
      .inOrder(this.parts.claims.heldBy(holder).filter(which))
      .flatMap((claim) => this.debts.finish(claim, "ended") ?? []);
  }

  endClaim(claim: Claim): void {
    this.end(claim.holder, (each) => each === claim);
  }

  /** The holder has no reading. Its standing claims wait for one, and meanwhile each off that it owes is paid. */
  loseReading(holder: HolderId): void {
    const { claims, registry } = this.parts;
    for (const claim of this.debts.inOrder(claims.heldBy(holder))) {
      const device = registry.device(claim.device);
      const isEvent = !claim.kind && claim.set;
      if (isEvent || claim.keepsOff || claim.lapse === "paid") continue;
      const pays = device && !device.safety.essential && offOwed(device, claim);
      if (pays || !claim.lapse) claims.put({ ...claim, lapse: pays ? "paid" : "dormant" });
      const override = claims.get(claim.device, holders.override);
      // A setting that was to last until the rule's next change cannot wait for one now.
      if (pays && override?.ends === "edge" && wantsOn(device, override))
        claims.drop(claim.device, holders.override);
      if (pays) void this.debts.pay(device, claim, "ended", `"${claim.by}" has no reading.`);
    }
  }

  /** Takes the holder's standing claims out of force for now, or puts them back. */
  setDormant(holder: HolderId, isDormant: boolean): void {
    const { claims } = this.parts;
    for (const claim of claims.heldBy(holder)) {
      if ((claim.kind || !claim.set) && Boolean(claim.lapse) !== isDormant)
        claims.put({ ...claim, lapse: isDormant ? "dormant" : undefined });
    }
  }

  /** "Back to automatic". Says whether anything stood in a rule's way. Throws if the caller may not move the output. */
  release(device: Device, caller: Caller): boolean {
    const { claims, roles, alerts } = this.parts;
    if (!roles.mayMove(caller, device))
      throw new BridleError("forbidden", `The ${caller.role} role may not control ${device.name}.`);
    const inTheWay = claims
      .of(device.id)
      .filter(
        (claim) =>
          isSuspension(claim) ||
          claim.holder === holders.override ||
          (claim.rank === ranks.person && claim.set),
      );
    for (const claim of inTheWay) {
      // Only an off is ever paid early, and none that would need approval.
      if (claim.owes && claim.holder !== holders.return && approvalReason(device, claim.owes)) continue;
      if (claim.holder === holders.return && claim.owes) claims.put({ ...claim, set: undefined });
      else void this.debts.finish(claim, "ended");
    }
    if (inTheWay.some(isSuspension))
      alerts.clear(`cutoff:${device.id}`, `${device.name} has been handed back.`);
    this.emit("released", device);
    return this.onRelease(device) || inTheWay.length > 0;
  }

  /** A change that no command of Bridle's explains. It is a person's only if the device was connected and in step. */
  noteChange({ device, values, before, source }: Report): void {
    const { claims, registry } = this.parts;
    const hasLeft = ({ set = {} }: Claim) =>
      Object.entries(set).some(
        ([field, value]) =>
          field in values &&
          shows(device, before, { [field]: value }) &&
          !shows(device, values, { [field]: value }),
      );
    if (!claims.inForce(device.id).some(hasLeft)) return;
    const isPerson =
      source === "live" && this.applier.isInStep(device.id) && registry.presence(device.id) !== "unavailable";
    this.applier.forget(device.id, !isPerson);
    if (!isPerson) return;
    const claimed = claims.ranked(device.id).flatMap(({ set = {} }) => Object.keys(set));
    const set: State = Object.fromEntries(
      Object.entries(values).filter(([field]) => claimed.includes(field)),
    );
    const booking = planBooking(device, set, { caller: wall }, { kind: "planned" }, this.parts);
    // Switching it to what the rule wants ends the override.
    const rule = claims.ranked(device.id).find(({ kind }) => kind);
    if (rule && !clashes(rule, set)) booking.changes.set(holders.override, undefined);
    for (const own of [holders.limit, holders.started]) booking.changes.delete(own);
    book(device.id, booking, claims);
    for (const claim of booking.overridden)
      if (clashes(claim, set)) this.emit("overridden", claim, { sweeping: false });
  }

  /** Looks at an output again once the work in hand is done. */
  touch(id: string, hasChanged = false): void {
    const { claims, outputAlerts } = this.parts;
    if (this.touched.has(id) || (!hasChanged && claims.of(id).length === 0 && !outputAlerts.stands(id)))
      return;
    this.touched.add(id);
    queueMicrotask(() => {
      this.touched.delete(id);
      this.review(id);
    });
  }

  private review(id: string): void {
    const { claims, registry, timeline, clock, links, alerts, outputAlerts } = this.parts;
    if (this.startedMs === undefined) return;
    const nowMs = timeline.nowMs();
    const device = registry.device(id);
    const times = claims.of(id).map(({ untilMs }) => untilMs);
    if (device) {
      const due = claims.of(id).filter(({ untilMs }) => untilMs !== undefined && untilMs <= nowMs);
      // Limits expire last, so that a run which ends at the same moment is not cut off by one.
      for (const { holder } of due.sort((a, b) => b.rank - a.rank))
        this.expire(device, claims.get(id, holder));
      outputAlerts.review(device);
      times.push(this.reviewOverride(device, nowMs), this.applier.apply(device));
    } else {
      const isOwed = claims.of(id).some((claim) => stillOwes(claim) && (claim.untilMs ?? Infinity) <= nowMs);
      if (isOwed && nowMs >= this.startedMs + startGraceMs)
        alerts.raise(`unsafe:${id}`, `${id} is due to be made safe, but no link offers such a device.`);
      for (const { holder, owes, untilMs = Infinity } of claims.of(id))
        if (!owes && untilMs <= nowMs) claims.drop(id, holder);
      times.push(this.startedMs + startGraceMs);
    }
    if (!links.isHeld(id)) links.released(id);
    if (claims.of(id).length === 0) this.applier.drop(id);
    this.alarms.get(id)?.();
    this.alarms.delete(id);
    const nextMs = Math.min(...times.filter((atMs): atMs is number => atMs !== undefined && atMs > nowMs));
    if (Number.isFinite(nextMs))
      this.alarms.set(
        id,
        clock.after(nextMs - nowMs, () => this.review(id)),
      );
  }

  private reviewOverride(device: Device, nowMs: number): number | undefined {
    const { claims, alerts } = this.parts;
    const { over, waiting, isSettling, lookAgainMs } = judgeOverride(device, claims, nowMs);
    if (over) void this.debts.finish(over, "ended");
    const key = `override:${device.id}`;
    if (waiting)
      alerts.raise(
        key,
        `${device.name} was switched off by ${claims.get(device.id, holders.override)?.by}, and "${waiting.by}" needs it. Say "back to automatic" to hand it back.`,
      );
    else if (!isSettling) alerts.clear(key, `No rule is waiting for ${device.name} any more.`);
    return lookAgainMs;
  }

  private expire(device: Device, claim: Claim | undefined): void {
    const { claims, guardian, outputAlerts, registry, outputs } = this.parts;
    if (!claim) return;
    const { holder, owes = {}, cause = "timed", run, session, caller } = claim;
    if (holder === holders.debt) {
      if (!guardian.pursuing(device.id) && !outputs.openCommand(device.id)?.flying)
        void guardian.protect(device, owes, { caller, cause, why: claim.why, run, session });
    } else if (holder === holders.limit) {
      if (!claims.get(device.id, holders.debt) && !guardian.isStopping(device))
        this.debts.cutAtLimit(device, claim);
    } else if (holder === holders.unconfirmed) {
      if (registry.presence(device.id) !== "unavailable") claims.drop(device.id, holder);
    } else if (holder === holders.return && claim.kind) {
      claims.drop(device.id, holder);
      const verdict = this.applier.vet(claim);
      if (verdict.kind !== "cleared")
        outputAlerts.refused(device, "failed", `${failureOf(device, claim)} ${verdict.reason}`);
    } else void this.debts.finish(claim, "timed");
  }
}
