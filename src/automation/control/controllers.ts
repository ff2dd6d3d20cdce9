import type { Device } from "../../devices/device.js";
import type { Report } from "../../devices/registry.js";
import { type CommandOutcome, type CommandRequest, wentThrough } from "../../safety/command.js";
import type { Automation } from "../automation.js";
import { type Holdings, holderOf } from "../holding.js";
import type { EngineParts } from "../parts.js";
import type { Triggers } from "../triggers/trigger.js";
import { possibleIdsOf } from "../truth.js";
import { Controller, type ControlView } from "./controller.js";
import { outputsOf } from "./keep.js";
import { Tunings } from "./tunings.js";

/** Every `keep`. A report costs only as much as the controllers on its own device. */
export class Controllers implements Triggers {
  private readonly controllers = new Map<Automation, Controller>();
  private readonly byDevice = new Map<string, Set<Automation>>();
  private readonly due = new Set<Automation>();
  private readonly tunings: Tunings;

  constructor(
    private readonly parts: EngineParts,
    private readonly holdings: Holdings,
    /** It is neither paused nor outside its hours. */
    private readonly isInForce: (automation: Automation) => boolean,
  ) {
    this.tunings = new Tunings(parts.store, parts.registry);
  }

  start(): void {
    const { registry, safety } = this.parts;
    registry
      .on("report", this.onReport)
      .on("doubt", this.onDevice)
      .on("device", this.onDevice)
      .on("removed", this.onDevice);
    safety.gate.on("outcome", this.onOutcome);
  }

  add(automation: Automation): void {
    const { keep } = automation.definition;
    if (!keep) return;
    const [holder, by] = [holderOf(automation), this.parts.nameOf(automation)];
    this.parts.safety.keeper.end(holder, ({ device }) => !outputsOf(keep).includes(device));
    this.controllers.set(
      automation,
      new Controller(automation.dial ?? automation.id, keep, this.parts, this.tunings, () => ({
        holder,
        by,
        caller: this.holdings.callerOf(automation),
        approved: automation.approved,
        yieldMs: automation.definition.yield_for,
      })),
    );
    for (const id of idsIn(automation))
      this.byDevice.set(id, (this.byDevice.get(id) ?? new Set()).add(automation));
    this.review(automation);
  }

  remove(automation: Automation): void {
    this.controllers.get(automation)?.stop();
    if (!this.controllers.delete(automation)) return;
    for (const id of idsIn(automation)) this.byDevice.get(id)?.delete(automation);
  }

  stop(): void {
    const { registry, safety } = this.parts;
    registry
      .off("report", this.onReport)
      .off("doubt", this.onDevice)
      .off("device", this.onDevice)
      .off("removed", this.onDevice);
    safety.gate.off("outcome", this.onOutcome);
    for (const automation of [...this.controllers.keys()]) this.remove(automation);
  }

  /** Deferred until every listener has seen the present report. */
  review(automation: Automation): void {
    if (!this.controllers.has(automation) || this.due.has(automation)) return;
    this.due.add(automation);
    queueMicrotask(() => {
      this.due.delete(automation);
      this.controllers
        .get(automation)
        ?.review(this.isInForce(automation) && !this.parts.isMock, () => this.review(automation));
    });
  }

  viewOf(automation: Automation): ControlView | undefined {
    return this.controllers.get(automation)?.view;
  }

  /** Forgets what a PID has learned. False if it is none that tunes itself. */
  retune(automation: Automation): boolean {
    const { keep } = automation.definition;
    const controller = this.controllers.get(automation);
    if (!controller || keep?.method !== "pid" || keep.gains) return false;
    controller.stop();
    this.tunings.forget(keep, controller.view.unit);
    this.review(automation);
    return true;
  }

  private readonly onReport = ({ device }: Report) => this.onDevice(device);

  private readonly onDevice = ({ id }: Device) => {
    for (const automation of this.byDevice.get(id) ?? []) this.review(automation);
  };

  /** A person's new target hands the outputs back. A target from a profile or a rule does not. */
  private readonly onOutcome = (
    { device, set, status }: CommandOutcome,
    { caller, claim }: CommandRequest,
  ) => {
    const { registry, safety } = this.parts;
    const isPerson = !claim && caller.channel !== "automation";
    if (!isPerson || !wentThrough({ status }) || set.on === false) return;
    for (const { definition } of this.byDevice.get(device) ?? []) {
      const outputs = definition.keep?.target === device ? outputsOf(definition.keep) : [];
      for (const output of outputs.flatMap((id) => registry.device(id) ?? []))
        if (safety.roles.mayMove(caller, output)) safety.keeper.release(output, caller);
    }
  };
}

function idsIn({ definition: { keep } }: Automation): string[] {
  if (!keep) return [];
  const dial = typeof keep.target === "string" ? [keep.target] : [];
  return [...possibleIdsOf(keep.sensor), ...dial, ...outputsOf(keep)];
}
