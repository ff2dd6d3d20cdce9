/** What counts as watering, how a person's run joins its queue, and how all of it is stopped. */
import { minuteMs } from "../core/duration.js";
import { newId } from "../core/ids.js";
import type { Device } from "../devices/device.js";
import { isActive, powerState } from "../devices/kinds.js";
import type { DeviceRegistry } from "../devices/registry.js";
import { ranks } from "../safety/claim.js";
import { type CommandOutcome, type CommandRequest, type Queued, wentThrough } from "../safety/command.js";
import type { AutomationAccess } from "./access.js";
import type { Automation } from "./automation.js";
import { outputsOf } from "./control/keep.js";
import { devicesOf, isProgram, stepsOf, subjectsOf } from "./definition.js";
import type { Proposals, Requester } from "./proposals.js";
import { isStop } from "./runs/commands.js";
import { commandsOf } from "./step.js";

function movesWater({ kind, class: sort, flowMlPerSecond, safety }: Device): boolean {
  return (
    !safety.essential &&
    (flowMlPerSecond !== undefined || sort === "pump" || (kind === "valve" && sort !== "gas"))
  );
}

function startedBy({ definition }: Automation, registry: DeviceRegistry): string[] {
  const commands = stepsOf(definition).flatMap(({ step, path }) =>
    path[0] === "do" ? commandsOf(step) : [],
  );
  const starts = commands.filter((step) => !isStop(step, registry.device(step.device)));
  return [...starts.map(({ device }) => device), ...outputsOf(definition.keep)];
}

/**
 * What a rain delay pauses, and what "stop watering" stops. A rule on anything but the soil, such as a sump pump's,
 * is protection and is left alone. So is a valve that stands open for good, such as a main one.
 */
export function watering({ engine, parts }: AutomationAccess): { ids: string[]; devices: string[] } {
  const { registry, safety } = parts;
  const isSoil = (subject: string) => {
    const device = registry.locate(subject)?.device;
    return device?.kind === "sensor" && /moisture|humidity/.test(device.class ?? "moisture");
  };
  const isProtection = ({ definition }: Automation) => {
    const { when, while: level, keep } = definition;
    const subjects = [...subjectsOf(when, level), ...(keep ? [keep.sensor] : [])];
    return !isProgram(definition) && subjects.length > 0 && !subjects.some(isSoil);
  };
  const all = engine.table.all().map((each) => ({ ...each, started: startedBy(each, registry) }));
  const waterDevices = new Set([
    ...registry.devices().flatMap((device) => (movesWater(device) ? device.id : [])),
    ...all.flatMap(({ definition, started }) => (isProgram(definition) && !definition.now ? started : [])),
  ]);
  const own = all.filter((each) => !isProtection(each) && each.started.some((id) => waterDevices.has(id)));
  const [watered, guarded] = [own, all.filter(isProtection)].map((some) =>
    some.flatMap(({ started }) => started),
  );
  const isLeft = (id: string) => {
    const { kind, flowMlPerSecond, safety: policy } = registry.device(id) ?? {};
    const standsOpen =
      kind === "valve" && !flowMlPerSecond && policy?.safe === "keep" && safety.claims.of(id).length === 0;
    return standsOpen || (guarded?.includes(id) && safety.claims.inForce(id)[0]?.rank !== ranks.person);
  };
  return {
    ids: own.map(({ id }) => id),
    devices: [...waterDevices].filter((id) => watered?.includes(id) || !isLeft(id)),
  };
}

export interface Stopped {
  /** Devices that were running, and have been switched off. */
  stopped: string[];
  /** Those that could not be. */
  failed: string[];
  /** Those that were still to come. */
  dropped: string[];
  /** The automations whose runs were ended. */
  automations: string[];
}

/** Ends whatever runs these devices now, and what is queued for them. What is scheduled stays. */
export async function stopDevices(
  ids: string[],
  requester: Requester,
  automations: AutomationAccess,
): Promise<Stopped> {
  const { engine, parts } = automations;
  const { registry, safety, clock } = parts;
  safety.roles.demand(requester.caller, "control");
  const isOn = (device: Device) => isActive(device, registry.state(device.id)) === true;
  const devices = ids.flatMap((id) => registry.device(id) ?? []);
  const wereOn = devices.filter(isOn);
  const busy = engine.table
    .all()
    .filter(
      ({ id, definition }) =>
        engine.runs.liveRun(id) && devicesOf(definition).some((each) => ids.includes(each)),
    );
  automations.demandDevices(
    [...wereOn.map(({ id }) => id), ...busy.flatMap(({ definition }) => devicesOf(definition))],
    requester.caller,
  );
  const dropped = new Set(engine.runs.queued(busy).map(({ device }) => device));
  await Promise.all(busy.flatMap((automation) => engine.stopRun(automation)));
  // A follower stops with its leaders. Switching it off by hand would keep it off for the next watering too.
  const isLed = ({ id }: Device) => safety.claims.inForce(id)[0]?.kind === "follower";
  const terms = {
    ...requester,
    stopCount: safety.emergencyStop.state().count,
    expiresMs: clock.monotonicMs() + minuteMs,
  };
  const outcomes = await Promise.all(
    wereOn
      .filter((device) => isOn(device) && !isLed(device))
      .map((device) =>
        safety.gate.submit({ ...terms, device: device.id, set: powerState(device, "off") ?? {} }),
      ),
  );
  const failed = outcomes.filter((outcome) => !wentThrough(outcome)).map(({ device }) => device);
  const stopped = wereOn.flatMap(({ id }) => (failed.includes(id) ? [] : id));
  return { stopped, failed, dropped: [...dropped], automations: busy.map(({ id }) => id) };
}

/** A person's run that would be refused for want of its turn waits for it instead. One with no end does not start unwatched. */
export async function joinQueue(
  request: CommandRequest,
  automations: AutomationAccess,
  proposals: Proposals,
): Promise<Queued | CommandOutcome | undefined> {
  const { registry, safety } = automations.parts;
  const { device, caller, key, run, session } = request;
  const behind = automations.engine.runs.commands.ahead(device);
  const forMs = request.forMs ?? registry.device(device)?.safety.maxOnMs;
  const verdict =
    behind.length > 0 && forMs && safety.roles.can(caller, "automate") ? safety.gate.vet(request) : undefined;
  if (!forMs || verdict?.kind !== "refused" || verdict.code !== "taking_turns") return undefined;
  const set = verdict.set ?? {};
  const batch = key === undefined ? newId("batch") : JSON.stringify([caller.id, key]);
  const sources = [{ now: true, do: { device, set, for: `${forMs}ms` } }];
  const { status, approvalId, summary, ids } = await proposals.create(
    { batch, sources, now: [] },
    { caller, run, session },
  );
  return status === "ok"
    ? { device, set, status: "queued", behind, forMs, automation: ids?.[0] }
    : { device, set, status, approvalId, reason: summary };
}
