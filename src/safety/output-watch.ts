import { secondMs } from "../core/duration.js";
import type { Device } from "../devices/device.js";
import { isActive, kindTraits } from "../devices/kinds.js";
import type { Report } from "../devices/registry.js";
import type { Log } from "../observability/event-log.js";
import { limitClaim } from "./booking.js";
import { shows } from "./changes.js";
import { holders, wantsOn } from "./claim.js";
import type { JudgeParts } from "./judge.js";
import type { Keeper } from "./keeper.js";

/** Acts on what outputs report: settles open commands, and times runs that Bridle only observed. */
export class OutputWatch {
  private stopped = false;

  constructor(private readonly parts: JudgeParts & { log: Log; keeper: Keeper }) {
    parts.registry.on("report", (report) => this.onReport(report));
  }

  stop(): void {
    this.stopped = true;
  }

  /** After a start, or a command that failed: the device may be running with no limit booked for it. */
  review(device: Device): void {
    const { registry, guardian } = this.parts;
    if (isActive(device, registry.state(device.id)) && !guardian.pursuing(device.id)) this.timeRun(device);
  }

  private onReport(report: Report): void {
    if (this.stopped || kindTraits[report.device.kind].features.length === 0) return;
    this.logChange(report);
    const wasInDoubt = this.parts.outputs.openCommand(report.device.id) !== undefined;
    if (report.source === "live") this.settle(report);
    this.trackRun(report, wasInDoubt);
  }

  private logChange({ device, values, before, source }: Report): void {
    const changed = Object.keys(values).filter(
      (field) => device.fields[field]?.settable && values[field] !== before[field],
    );
    if (changed.length === 0) return;
    const command = this.parts.outputs.openCommand(device.id);
    const pick = (state: Report["values"]) =>
      Object.fromEntries(changed.map((field) => [field, state[field]]));
    const isFirstSight = !command && changed.every((field) => before[field] === undefined);
    this.parts.log(
      isFirstSight ? "debug" : "info",
      "state",
      {
        device: device.id,
        before: pick(before),
        after: pick(values),
        source,
        why: command?.id ?? "observed",
      },
      { run: command?.origin.run, session: command?.origin.session },
    );
  }

  /** A live report after the wait for an answer is over tells how an `unknown` command left the device. */
  private settle({ device, values }: Report): void {
    const { outputs, guardian, journal, alerts, registry } = this.parts;
    const command = outputs.openCommand(device.id);
    if (!command || command.flying || !Object.keys(command.set).some((field) => field in values)) return;
    const obeyed = shows(device, registry.state(device.id), command.set);
    if (guardian.pursuing(device.id)) {
      if (!obeyed) return;
      guardian.abandon(device.id);
      guardian.release(device, command.set);
    }
    outputs.close(device.id, command);
    if (obeyed) {
      journal.conclude(
        command.id,
        { device: device.id, set: command.set, status: "confirmed" },
        command.origin,
      );
    }
    const finding = obeyed
      ? "has confirmed its last command"
      : "is answering again, and is not as it was last told to be";
    alerts.clear(`unknown:${device.id}`, `${device.name} ${finding}.`);
  }

  private trackRun(report: Report, wasInDoubt: boolean): void {
    const { guardian, outputs, ledger, claims, keeper } = this.parts;
    const { device, values, before, source } = report;
    const active = isActive(device, values);
    if (active) ledger.start(device);
    if (guardian.pursuing(device.id)) return;
    const isUnexplained = !wasInDoubt && source !== "assumed";
    if (active) this.timeRun(device);
    if (active === false && !outputs.openCommand(device.id)) {
      // Only a run that was seen to end gives up its limit, since an unconfirmed on may still take effect.
      const wasSeenToEnd = source === "live" && isUnexplained && isActive(device, before);
      if (wasSeenToEnd && this.endsOnItsOwnTimer(device)) return;
      if (wasSeenToEnd) claims.interruptRuns(device);
      if (
        wasSeenToEnd ||
        !claims
          .of(device.id)
          .some(({ owes, kind, lapse }) => owes && !kind && !lapse && isActive(device, owes) === false)
      )
        guardian.release(device, values, "seen");
    }
    if (isUnexplained) keeper.noteChange(report);
  }

  /** A device's own timer may end a run slightly early. That must not be taken for a person's change. */
  private endsOnItsOwnTimer({ id }: Device): boolean {
    const { claims, timeline, keeper } = this.parts;
    const nowMs = timeline.nowMs();
    const due = claims
      .of(id)
      .filter(
        ({ timer, untilMs = 0, sinceMs }) =>
          timer &&
          untilMs - nowMs < Math.min(2 * secondMs + (untilMs - sinceMs) / 100, (untilMs - sinceMs) / 10),
      );
    if (due.length === 0 || !claims.ranked(id).some(({ kind }) => kind)) return false;
    for (const claim of due) claims.put({ ...claim, untilMs: nowMs });
    keeper.applier.forget(id, true);
    return true;
  }

  private timeRun(device: Device): void {
    const { ledger, claims, timeline, outputs } = this.parts;
    const { id } = device;
    const nowMs = timeline.nowMs();
    ledger.start(device);
    for (const claim of outputs.openCommand(id) ? [] : claims.of(id)) {
      const hasBounced =
        !claim.kind && claim.lapse && wantsOn(device, claim) && (claim.untilMs ?? Infinity) > nowMs;
      if (hasBounced) claims.put({ ...claim, lapse: undefined });
    }
    const allowance = ledger.allowance(device);
    // A limit that is well past the allowance dates from before the config was tightened.
    if (
      allowance &&
      (claims.get(id, holders.limit)?.untilMs ?? Infinity) >= nowMs + allowance.leftMs + secondMs
    )
      claims.put(limitClaim(device, allowance, nowMs));
  }
}
