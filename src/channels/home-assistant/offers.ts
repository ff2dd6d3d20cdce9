/** What the announcer offers: devices, and as if they were devices, the stop and the controllers. */

import type { Automation } from "../../automation/automation.js";
import type { Automations } from "../../automation/automations.js";
import { outputsOf } from "../../automation/control/keep.js";
import type { Manage } from "../../automation/manage.js";
import type { Caller } from "../../core/caller.js";
import { BridleError } from "../../core/errors.js";
import { parseDecimal, parseFlag } from "../../core/schemas.js";
import type { Device, Kind, State } from "../../devices/device.js";
import { idPart } from "../../devices/mqtt/discovery/ids.js";
import { buildDevice, type DeviceSpec } from "../../devices/spec.js";
import type { Runtime } from "../../harness/runtime.js";

export interface Offer {
  /** The part of its topics that names it. No device's begins with a dash. */
  name: string;
  device: Device;
  /** What Home Assistant shows it as a part of, if it is no device of its own. */
  partOf?: { name: string; title: string };
  /** Home Assistant leaves a setting out of "turn off everything". */
  isSetting?: boolean;
  /** Only the fields that have a good value. */
  state(): State;
  isAvailable(): boolean;
  command(field: string, value: string, caller: Caller): unknown;
}

export function deviceOffer(device: Device, runtime: Runtime): Offer {
  const { registry } = runtime.parts;
  const { id } = device;
  return {
    name: idPart(id),
    device,
    state: () =>
      Object.fromEntries(
        Object.entries(registry.state(id)).filter(([field]) => !registry.doubtUnlessLeftAlone(id, field)),
      ),
    isAvailable: () => registry.presence(id) !== "unavailable",
    command: (field, value, caller) =>
      runtime.call({ tool: "set", input: { device: id, set: { [field]: value } } }, { caller }),
  };
}

function standIn(name: string, spec: DeviceSpec & { kind: Kind }) {
  return { name, device: buildDevice(name, "", spec, "discovered"), isAvailable: () => true };
}

/** It can be pressed from outside, and never released. */
export function stopOffers(runtime: Runtime): Offer[] {
  const partOf = { name: "-board", title: `Bridle ${runtime.config.name}` };
  return [
    {
      ...standIn("-stop", { kind: "button", name: "Emergency stop" }),
      partOf,
      state: () => ({}),
      command: (_field, value, caller) => parseFlag(value) && runtime.emergencyStop(caller),
    },
    {
      ...standIn("-stopped", { kind: "binary_sensor", name: "Stopped", class: "problem" }),
      partOf,
      state: () => ({ on: runtime.parts.safety.emergencyStop.state().latched }),
      command() {},
    },
  ];
}

/** A switch that pauses each controller, and its target. A thermostat has both as a device of its own. */
export function controllerOffers(
  automations: Automations,
  announcer: Caller,
  isOffered: (deviceId: string) => boolean,
): Offer[] {
  const { engine, parts } = automations;
  return engine.table.all().flatMap((automation): Offer[] => {
    const {
      id,
      definition: { keep },
      dial,
    } = automation;
    if (!keep || dial || !outputsOf(keep).every(isOffered)) return [];
    const partOf = { name: `-controller-${idPart(id)}`, title: automations.nameOf(automation) };
    const manage = (call: Manage, caller: Caller) => automations.manage(call, { caller });
    const running: Offer = {
      ...standIn(partOf.name, { kind: "switch", name: "Running" }),
      ...{ partOf, isSetting: true },
      state: () => ({ on: !engine.isPaused(automation) }),
      command: (_field, value, caller) =>
        manage({ op: understood(parseFlag(value), "ON or OFF") ? "resume" : "pause", ids: [id] }, caller),
    };
    const sensor = parts.registry.locate(keep.sensor);
    const unit = keep.unit ?? sensor?.device.fields[sensor.field]?.unit;
    const marks = (["target", "above", "below"] as const).filter((mark) => typeof keep[mark] === "number");
    const titles = { target: "Target", above: "Keep above", below: "Keep below" };
    const isSetting = mayEdit(automations, automation, announcer);
    const levels = marks.map(
      (mark): Offer => ({
        ...standIn(`-${mark}-${idPart(id)}`, {
          kind: isSetting ? "number" : "sensor",
          name: titles[mark],
          unit,
        }),
        ...{ partOf, isSetting },
        state: () => ({ value: Number(automation.definition.keep?.[mark]) }),
        command(_field, value, caller) {
          const changed = {
            ...Object(automation.source.keep),
            [mark]: understood(parseDecimal(value), "a number"),
          };
          return manage({ op: "edit", ids: [id], change: { keep: changed } }, caller);
        },
      }),
    );
    return [running, ...levels];
  });
}

function mayEdit(automations: Automations, automation: Automation, caller: Caller): boolean {
  try {
    automations.demandOwn(automation, caller);
    return true;
  } catch {
    return false;
  }
}

function understood<T>(value: T | undefined, expected: string): T {
  if (value === undefined) throw new BridleError("bad_input", `Expected ${expected}.`);
  return value;
}
