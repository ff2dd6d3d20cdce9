/** Which claim each step of an automation makes on its output. docs/outputs.md gives the ranks. */

import type { Device, State } from "../devices/device.js";
import { guardsEntry, isActive, isWriteOnly } from "../devices/kinds.js";
import { settleChanges } from "../safety/changes.js";
import type { HolderId } from "../safety/claim.js";
import { type Claim, type Holder, ranks } from "../safety/claim.js";
import type { StandingClaim } from "../safety/keeper.js";
import type { Automation } from "./automation.js";
import type { AutomationTable } from "./automation-table.js";
import { isLevel, isOneOff, stepsOf, subjectsOf } from "./definition.js";
import type { EngineParts } from "./parts.js";
import type { Run } from "./runs/run-log.js";
import { changesOf, type PlacedStep, type Step } from "./step.js";
import { hasSlots } from "./triggers/slots.js";

export const holderOf = ({ id }: Pick<Automation, "id">): HolderId => `automation:${id}`;
/** What ramps and holds lasts as long as its run does, whatever becomes of the condition that started it. */
export const profileHolderOf = ({ id }: Pick<Automation, "id">): HolderId => `profile:${id}`;
export const automationOf = ({ holder }: Pick<Claim, "holder">) =>
  /^(?:automation|profile):(.+)/s.exec(holder)?.[1];

/** The claim of a level or a `when`, or the debt of an `else`. It lasts as long as the condition does. */
export const isOfCondition = ({ kind, set, endedBy }: Claim) => (kind !== undefined || !set) && !endedBy;
/** The claim of a start whose off is a later step. It lasts no longer than the run. */
export const isOfRun = ({ kind, set, untilMs, endedBy }: Claim) =>
  !kind && set !== undefined && untilMs === undefined && !endedBy;

/** The state that a step leaves a device in for good. Undefined for a timed run, a step up or a press. */
export function lastingState(step: Step, device: Device | undefined): State | undefined {
  if (step.kind !== "device" || !device || step.device !== device.id || step.for || step.amount)
    return undefined;
  const settled = settleChanges(device, changesOf(step, device), {});
  return settled.kind === "settled" && !Object.keys(settled.set).some(isWriteOnly) ? settled.set : undefined;
}

function offIn(steps: readonly Step[] = [], device: Device): State | undefined {
  return steps
    .map((step) => lastingState(step, device))
    .find((set) => set && isActive(device, set) === false);
}

/** Both lie in one list of steps, or below it, and `b` further down. */
function comesAfter(a: PlacedStep["path"], b: PlacedStep["path"]): boolean {
  const fork = a.findIndex((key, depth) => key !== b[depth]);
  return typeof a[fork] === "number" && Number(b[fork]) > a[fork];
}

const isByClock = ({ definition }: Automation) => hasSlots(definition) || definition.after !== undefined;

/** `standing` goes to the keeper, `once` through the gate, and `end` pays what those holders owe. */
export type Holding = { standing: StandingClaim } | { once: Holder } | { end: HolderId[] };

export class Holdings {
  constructor(
    private readonly parts: EngineParts,
    private readonly table: AutomationTable,
  ) {}

  /** The automations that are the other half of `partner` for this device: "on at 6" has "off at 7". */
  endersOf(device: Device, partner: Automation): string[] {
    const subjects = subjectsOf(partner.definition.when);
    const isPair = (other: Automation) =>
      (isByClock(partner) && isByClock(other)) ||
      subjectsOf(other.definition.when).some((subject) => subjects.includes(subject)) ||
      (partner.batch !== undefined &&
        other.batch === partner.batch &&
        (isByClock(other) || Boolean(other.definition.when)));
    return (this.table.cached(byDevice).get(device.id) ?? [])
      .filter(
        (other) => other !== partner && !other.definition.if && !isLevel(other.definition) && isPair(other),
      )
      .filter(
        ({ definition }) =>
          offIn(definition.do, device) &&
          !definition.do.some((step) => isActive(device, lastingState(step, device) ?? {})),
      )
      .map(({ id }) => id);
  }

  /** The claims that wait for this automation to end them. */
  endedBy(automation: Automation): Claim[] {
    const { claims } = this.parts.safety;
    const devices = new Set(
      automation.definition.do.flatMap((step) => (step.kind === "device" ? [step.device] : [])),
    );
    return [...devices]
      .flatMap((id) => claims.of(id))
      .filter(({ endedBy }) => endedBy?.includes(automation.id));
  }

  /** What a rule's top steps claim while its condition holds. Undefined for a step whose device is not known yet. */
  standingOf(automation: Automation): (StandingClaim | undefined)[] {
    const run = { branch: "do", caller: this.callerOf(automation), approved: automation.approved } as const;
    return automation.definition.do.flatMap((step, index) => {
      if (step.kind !== "device") return [];
      const device = this.parts.registry.device(step.device);
      const holding = device && this.of(step, ["do", index], device, automation, run);
      return !holding ? [undefined] : "standing" in holding ? [holding.standing] : [];
    });
  }

  /** Books the offs of a level's `else` that no step of its `do` will owe. */
  oweElse(automation: Automation): void {
    const { registry, safety, nameOf } = this.parts;
    const holder = holderOf(automation);
    for (const step of automation.definition.else ?? []) {
      const device = step.kind === "device" ? registry.device(step.device) : undefined;
      const owes = device && offIn([step], device);
      if (owes && !safety.claims.get(device.id, holder))
        safety.claims.put({ device: device.id, holder, by: nameOf(automation), rank: ranks.none, owes });
    }
  }

  callerOf({ author }: Automation) {
    return { ...author, channel: "automation" as const };
  }

  of(
    step: Step,
    path: PlacedStep["path"],
    device: Device,
    automation: Automation,
    run: Pick<Run, "branch" | "caller" | "approved" | "isPersonal"> & Partial<Run>,
  ): Holding {
    const { definition, state } = automation;
    const { claims, emergencyStop } = this.parts.safety;
    const holder = holderOf(automation);
    const set = lastingState(step, device);
    const active = set && isActive(device, set);
    const own = claims.get(device.id, holder);
    // A one-off that a person set up has a person's rank.
    const isPersonal =
      run.isPersonal || (!automation.isConfigured && isOneOff(definition) && !definition.when);
    const terms = { holder, by: this.parts.nameOf(automation), yieldMs: definition.yield_for };
    const once: Holder = {
      ...terms,
      rank: run.branch === "else" ? ranks.none : isPersonal ? ranks.person : ranks.clock,
    };
    if (!set) return { once };
    const pays = own?.owes && (run.branch === "else" || (active === false && !own.kind));
    if (pays && JSON.stringify(own.owes) === JSON.stringify(set)) return { end: [holder] };
    if (path[0] !== "do" || path.includes("on_fail")) return { once };

    const startsIt = ({ step: other, path: at }: PlacedStep) =>
      other.kind === "device" &&
      other.device === device.id &&
      comesAfter(at, path) &&
      !offIn([other], device);
    // An off that ends the automation's own run makes no standing claim.
    if (active === false && stepsOf(definition).some(startsIt)) return { once };
    const later = stepsOf(definition)
      .filter((other) => comesAfter(path, other.path))
      .map((other) => other.step);
    const laterOff = active ? offIn(later, device) : undefined;
    if (laterOff) return { once: { ...once, owes: laterOff } };
    const stand = (
      claim: Pick<StandingClaim, "kind" | "rank" | "owes" | "endedBy" | "keepsOff">,
      wanted = set,
    ): Holding => ({
      standing: {
        ...terms,
        ...claim,
        device: device.id,
        set: wanted,
        caller: run.caller,
        approved: run.approved,
        run: run.id,
      },
    });
    if (isLevel(definition)) {
      const owes = definition.else?.map((each) => lastingState(each, device)).findLast(Boolean);
      if (definition.once) return { once: { ...once, owes } };
      const rank = definition.while ? ranks.reading : ranks.clock;
      const isSameRun = own?.kind && run.id !== undefined && own.run === run.id && active !== false;
      const keepsOff =
        definition.while && active === false && !device.safety.essential && !guardsEntry(device)
          ? true
          : undefined;
      return stand({ kind: "level", rank, owes, keepsOff }, isSameRun ? { ...own.set, ...set } : set);
    }

    const isOnReading =
      definition.when !== undefined && !isPersonal && device.kind !== "light" && !guardsEntry(device);
    const lasts = isOnReading && state.met === true && !definition.once;
    if (active === false) {
      if (lasts) return stand({ kind: "level", rank: ranks.cutout, keepsOff: true });
      const paired = this.endedBy(automation).filter((claim) => claim.device === device.id);
      if (paired.length > 0 && !isOnReading && !run.isPersonal)
        return { end: paired.map((claim) => claim.holder) };
      return { once: isOnReading ? { ...once, rank: ranks.cutout } : once };
    }
    const enders = active && !run.isPersonal ? this.endersOf(device, automation) : [];
    const pair = enders.length > 0 && {
      endedBy: enders,
      owes: offIn(this.table.get(enders[0] ?? "")?.definition.do, device),
    };
    // What a `when` did under the stop must not be replayed by its release.
    if (active && lasts && !emergencyStop.state().latched)
      return stand({ kind: "edge", rank: ranks.clock, ...pair });
    if (pair && !isPersonal && hasSlots(definition) && !guardsEntry(device))
      return stand({ kind: "level", rank: ranks.clock, ...pair });
    return { once: { ...once, ...pair } };
  }
}

/** By device, the automations that have a top step for it. */
export function byDevice(all: Automation[]): Map<string, Automation[]> {
  const index = new Map<string, Automation[]>();
  for (const automation of all) {
    const devices = automation.definition.do.flatMap((step) => (step.kind === "device" ? [step.device] : []));
    for (const id of new Set(devices)) index.set(id, (index.get(id) ?? []).concat(automation));
  }
  return index;
}
