/** A watering program's step: each zone in turn, as timed runs that the keeper ends. */
import { minuteMs } from "../../core/duration.js";
import { isActive } from "../../devices/kinds.js";
import { holders } from "../../safety/claim.js";
import { localToday } from "../calendar.js";
import { subjectsOf } from "../definition.js";
import { holderOf } from "../holding.js";
import type { ZonesStep } from "../step.js";
import { outlookOn, type Pour, poursOf } from "../timings.js";
import { cancelled, failed, isLeftOut, type Run, type StepResult } from "./run-log.js";
import type { StepContext } from "./step-context.js";

/** Less than this is not worth opening a valve again for. */
const pourLeastMs = 1_000;

export const zonePath = (path: string, index: number) => `${path}.zones.${index}`;

/** Each pour with what is left of it, leaving out zones that are over. */
export function poursLeft(pours: Pour[], path: string, { results }: Run): Pour[] {
  const plannedMs: number[] = [];
  return pours.flatMap((pour) => {
    const { status = "started", givenMs = 0 } = results[zonePath(path, pour.index)] ?? {};
    plannedMs[pour.index] = (plannedMs[pour.index] ?? 0) + pour.forMs;
    const forMs = Math.min(Number(plannedMs[pour.index]) - givenMs, pour.forMs);
    return status === "started" && forMs >= Math.min(pourLeastMs, pour.forMs || 1) ? { ...pour, forMs } : [];
  });
}

/** A zone that fails or is skipped does not keep the others from running. */
export async function runZones(step: ZonesStep, context: StepContext): Promise<StepResult> {
  const { parts, run, pace, path, automation } = context;
  const whole = run.results[path] as StepResult;

  whole.share ??= outlookOn(localToday(parts), parts.registry, automation.state.adjust).shareOf(step);
  const pours = poursOf(step, whole.share, parts.registry);
  const results = step.zones.map((_zone, index) => {
    run.results[zonePath(path, index)] ??= { status: "started" };
    return run.results[zonePath(path, index)] as StepResult;
  });
  for (;;) {
    // The open zone may date from before a pause or a restart.
    const [zone, open] = [step.zones[whole.zone ?? -1], results[whole.zone ?? -1]];
    if (zone && open && whole.phase === "watering") await waitUntilShut(zone.device, open, context);
    if (pace.signal.aborted) return cancelled;
    const [pour] = poursLeft(pours, path, run);
    if (!pour) break;
    Object.assign(whole, { zone: pour.index, phase: undefined });
    const own = results[pour.index] as StepResult;
    const ending = await openZone(pour, own, whole, context);
    if (pace.signal.aborted) return cancelled;
    if (ending) Object.assign(own, ending);
    if (ending) whole.phase = undefined;
    parts.save(run);
  }
  for (const each of results) if (each.status === "started") each.status = each.givenMs ? "ok" : "skipped";
  const failures = results.filter(({ status }) => status === "failed" || status === "unknown");
  if (failures.length === 0) return { status: "ok" };
  return {
    ...failed(failures.map(({ summary }) => summary).join(" ")),
    isTold: failures.every(({ isTold }) => isTold),
  };
}

/** Opens a zone, or gives how it has ended. */
async function openZone(
  { zone, index, forMs }: Pour,
  own: StepResult,
  whole: StepResult,
  context: StepContext,
): Promise<StepResult | undefined> {
  const { parts, pace, run, key } = context;
  const { registry, alerts } = parts;
  const name = registry.device(zone.device)?.name ?? zone.device;
  const skipped = (why = ""): StepResult => ({ status: "skipped", summary: `${name} was skipped${why}.` });
  const isLeft = () => isLeftOut(run, zone.device, pace.nowMs());
  if (zone.soak && own.untilMs !== undefined) {
    whole.phase = "soaking";
    await pace.until(own.untilMs + zone.soak, isLeft);
  }
  if (isLeft()) return skipped();
  const truth = zone.if && !own.givenMs ? await context.test(zone.if) : true;
  if (truth === false) return skipped(`: "${zone.if?.source}" was not so`);
  if (truth === undefined) {
    const isTold = subjectsOf(zone.if).some((subject) =>
      alerts.get(`stale:${registry.locate(subject)?.device.id}`),
    );
    return {
      ...skipped(`: I have no reading to judge "${zone.if?.source}" by`),
      ...(!isTold && { status: "failed" }),
    };
  }
  if (pace.signal.aborted) return cancelled;
  whole.phase = "queued";
  const { givenMs = 0 } = own;
  const sent = await parts.commands.send({
    ...{ ...context, key: `${key}:${index}:${givenMs}:${run.pauses ?? 0}` },
    step: { kind: "device", device: zone.device, set: "on", for: forMs, retry: 0 },
    // Counted in the command's own commit, so that a power cut can only ever give too little.
    onSending() {
      whole.phase = "watering";
      Object.assign(own, { givenMs: givenMs + forMs, untilMs: pace.nowMs() + forMs, pauses: run.pauses });
      parts.save(run);
    },
  });
  if (sent.status === "ok") return undefined;
  return sent.status === "yielded" ? { ...sent, status: "skipped" } : sent;
}

/** Waits until the zone has shut. One that a pause shut gets the rest of its time afterwards, and one that anything else shut is over. */
async function waitUntilShut(
  device: string,
  own: StepResult,
  { parts, pace, run, automation }: StepContext,
): Promise<void> {
  const { claims, keeper } = parts.safety;
  const holder = holderOf(automation);
  const untilMs = own.untilMs ?? 0;
  const isShut = () => !claims.get(device, holder) || claims.get(device, holder)?.lapse !== undefined;
  const end = await pace.until(untilMs, () => isShut() || isLeftOut(run, device, pace.nowMs()));
  if (end === "aborted") return;
  const unusedMs = untilMs - pace.nowMs();
  if (unusedMs >= pourLeastMs) {
    Object.assign(own, { givenMs: Number(own.givenMs) - unusedMs, untilMs: undefined });
    if (end === "skipped" || own.pauses === run.pauses)
      Object.assign(own, {
        status: "skipped",
        summary: `${parts.registry.device(device)?.name} was cut short.`,
      });
  }
  await Promise.all(keeper.end(holder, (claim) => claim.device === device));
  const shutting = parts.registry.device(device);
  const isOver = () =>
    !claims.get(device, holders.debt) ||
    (shutting && isActive(shutting, parts.registry.state(device)) === false);
  await pace.until(pace.nowMs() + minuteMs, () => isOver() || pourLeastMs);
}
