import { isActive } from "../devices/kinds.js";
import { shows } from "../safety/changes.js";
import { type Claim, ranks, suspensionOf } from "../safety/claim.js";
import type { Automation } from "./automation.js";
import type { AutomationTable } from "./automation-table.js";
import { devicesOf, isLevel } from "./definition.js";
import { automationOf, type Holdings, holderOf, isOfCondition } from "./holding.js";
import type { EngineParts } from "./parts.js";
import { reliableValue } from "./truth.js";

/** Tells the keeper what becomes of an automation's claims between its runs. */
export class RuleClaims {
  constructor(
    private readonly parts: EngineParts,
    private readonly table: AutomationTable,
    private readonly holdings: Holdings,
  ) {}

  private get keeper() {
    return this.parts.safety.keeper;
  }

  private heldBy(automation: Automation): Claim[] {
    return this.parts.safety.claims.heldBy(holderOf(automation));
  }

  /** A level has begun, and owes its `else` from now on. */
  begin(automation: Automation): void {
    if (!this.parts.isMock) this.holdings.oweElse(automation);
  }

  /** A level has ended. Its `else` pays step by step, and whatever that leaves unpaid follows. */
  endAfter(automation: Automation, elseRun: Promise<void> | undefined): void {
    if (!elseRun) return void this.endCondition(automation);
    this.keeper.setDormant(holderOf(automation), true);
    void elseRun.then(
      () => (automation.state.met && !automation.definition.once) || this.endCondition(automation),
    );
  }

  /** Its condition is over. A start whose off is another rule's holds the output no longer, and is still owed its end. */
  endCondition(automation: Automation): void {
    const { claims } = this.parts.safety;
    const isOver = isLevel(automation.definition)
      ? (claim: Claim) => claim.untilMs === undefined
      : isOfCondition;
    this.keeper.end(holderOf(automation), isOver);
    for (const claim of this.heldBy(automation).filter(({ kind }) => kind === "edge")) {
      claims.drop(claim.device, suspensionOf(claim.holder));
      if (claim.lapse === "paid") claims.drop(claim.device, claim.holder);
      else claims.put({ ...claim, kind: undefined, set: undefined, lapse: undefined });
    }
  }

  /** It has been paused or removed. With `elseIsRunning`, that run sees to the claims of its condition. */
  endAll(automation: Automation, elseIsRunning: boolean): void {
    const holder = holderOf(automation);
    this.keeper.end(holder, (claim) => !elseIsRunning || claim.untilMs !== undefined);
    if (!this.table.get(automation.id)) this.endSuspensions(automation);
    // A paused `when` is not judged, so its pairs end now. A paused schedule ends them at its slot.
    if (automation.definition.when) this.endPairs(automation);
  }

  /** Puts its claims back in force. False if a level lacks one, as after a change to it. */
  reconfirm(automation: Automation, isNew: boolean): boolean {
    const { registry, safety, isMock } = this.parts;
    const { definition } = automation;
    const holder = holderOf(automation);
    const moved = devicesOf(definition);
    this.keeper.end(holder, (claim) => !moved.includes(claim.device));
    this.keeper.setDormant(holder, false);
    if (isMock) return true;
    const lacking = this.holdings.standingOf(automation).filter((wanted) => {
      const device = wanted && registry.device(wanted.device);
      const own = wanted && safety.claims.get(wanted.device, holder);
      return (
        !device ||
        !own?.kind ||
        own.by !== wanted.by ||
        !shows(device, own.set ?? {}, wanted.set) ||
        !shows(device, own.owes ?? {}, wanted.owes ?? {})
      );
    });
    for (const wanted of definition.if ? [] : lacking) {
      const device = wanted?.rank === ranks.cutout ? registry.device(wanted.device) : undefined;
      // A new cut-out whose condition already holds blocks starts, but does not stop a running output.
      if (wanted && device && !(isNew && isActive(device, registry.state(device.id))))
        void this.keeper.hold(wanted);
    }
    return lacking.length === 0;
  }

  loseReading(automation: Automation, subjects: string[]): void {
    const { registry, alerts, nameOf } = this.parts;
    const held = this.heldBy(automation).filter(({ kind, set }) => kind || !set);
    const wasActing = automation.state.met ? held.length > 0 : held.some(({ lapse }) => !lapse);
    if (!wasActing) return;
    this.keeper.loseReading(holderOf(automation));
    for (const subject of subjects.filter((each) => reliableValue(registry, each) === undefined)) {
      const device = registry.locate(subject)?.device;
      if (
        device &&
        !alerts.get(`stale:${device.id}`) &&
        !device.fields[registry.locate(subject)?.field ?? ""]?.settable
      )
        alerts.raise(
          `stale:${device.id}`,
          `${device.name} has no reading, so "${nameOf(automation)}" cannot do its work. Check the sensor.`,
        );
    }
  }

  holdsEdge(automation: Automation): boolean {
    return this.heldBy(automation).some(({ kind }) => kind === "edge");
  }

  /** It is the off of a pair whose output is running. */
  isAwaited(automation: Automation): boolean {
    return this.holdings.endedBy(automation).length > 0;
  }

  endPairs(ender: Automation): void {
    for (const claim of this.holdings.endedBy(ender)) this.keeper.endClaim(claim);
  }

  /** The clock shows that its slot is still to come, so the claims that it will end are back in force. */
  reconfirmPairs(ender: Automation): void {
    for (const claim of this.holdings.endedBy(ender))
      if (claim.kind === "level" && claim.lapse) this.parts.safety.claims.put({ ...claim, lapse: undefined });
  }

  /** The off of a pair is going. One that has taken its place owes the end, or else it is paid now. */
  passOnPairs(ender: Automation): void {
    const { registry, safety } = this.parts;
    for (const claim of this.holdings.endedBy(ender)) {
      const device = registry.device(claim.device);
      const endedBy = device ? this.holdings.endersOf(device, ender) : [];
      if (endedBy.length > 0) safety.claims.put({ ...claim, endedBy });
      else this.keeper.endClaim(claim);
    }
  }

  /** After a start: pays for the claims whose automation has gone, or has ended while its last steps were cut short. */
  endOrphans(isRunning: (id: string) => boolean): void {
    const { safety, clock } = this.parts;
    for (const claim of safety.claims.all()) {
      const id = automationOf(claim);
      if (id === undefined || isRunning(id)) continue;
      const automation = this.table.get(id);
      const isOver = claim.endedBy
        ? !claim.endedBy.some((ender) => this.table.get(ender))
        : claim.untilMs === undefined && !automation?.state.met && !automation?.definition.keep;
      if (isOver || this.table.leftConfig.has(id)) this.keeper.endClaim(claim);
      else if (claim.endedBy && claim.kind === "level" && claim.lapse && !clock.isWallTrusted())
        this.keeper.loseReading(claim.holder);
    }
    for (const id of this.table.leftConfig) this.endSuspensions({ id });
  }

  /** The automation has gone, so the alert that it waits to be handed its output back goes too. */
  private endSuspensions(automation: Pick<Automation, "id">): void {
    const holder = suspensionOf(holderOf(automation));
    for (const { device } of this.parts.safety.claims.heldBy(holder))
      this.parts.alerts.dismiss(`cutoff:${device}`);
    this.keeper.end(holder);
  }
}
