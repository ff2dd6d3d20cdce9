/** A hatchery on the safety rig, with the rules that the tests of claims share. */
import { automationFeature } from "../../src/harness/automation-feature.js";
import { startRig } from "../safety/rig.js";

export { as, off, on } from "../safety/rig.js";

export const start = (device: string, rest = {}) => ({ device, set: "on", ...rest });
export const stop = (device: string) => ({ device, set: "off" });
export const chill = { name: "Chill guard", while: "shed < 4", do: start("lamp"), else: stop("lamp") };
export const tank = (target?: number) => ({
  links: { held: { type: "thermostat" } },
  devices: {
    bath: { kind: "climate", link: "held", max: 90, thermostat: { sensor: "water", heat: "coil", target } },
  },
});

const sensor = (value: number) => ({ kind: "sensor", stale_after: "30d", state: { value } });
const devices = {
  lamp: { name: "Heat Lamp" },
  coil: {},
  pump: {},
  shed: sensor(10),
  water: sensor(20),
  sump: sensor(50),
  spill: { kind: "binary_sensor", stale_after: "30d", state: { on: false } },
};

export async function startHatchery(automations = {}, more = {}, config = {}) {
  const rig = await startRig(
    { ...devices, ...more },
    { automations, location: { timezone: "UTC" }, ...config },
  );
  const all = () => rig.runtime.feature(automationFeature).automations;
  const owner = { id: "owner", role: "owner", channel: "library" };
  return Object.assign(rig, {
    read: (id: string, value: number | null) => rig.change(id, { value }),
    isOn: (id: string) => rig.actual[id].on,
    control: (id: string) => rig.runtime.devices().find((device) => device.id === id)?.control,
    standing: () => rig.runtime.parts.alerts.active().map(({ key }) => key),
    texts: () => rig.events.filter(({ type }) => type === "alert").map(({ data }) => data.text),
    release: (id: string) => rig.finish(rig.runtime.call({ tool: "release", input: { devices: [id] } })),
    sweep: (id: string) =>
      rig.finish(
        rig.runtime.call({ tool: "set", input: { device: id, set: { on: false }, sweeping: true } }),
      ),
    all,
    manage: (op: string, id: string, caller = owner) =>
      rig.finish(Promise.resolve(all().manage({ op, ids: [id] }, { caller }))),
    async create(source: object, caller = owner) {
      const made = await rig.finish(
        all().create({ batch: JSON.stringify(source), sources: [source], now: [] }, { caller }),
      );
      return made.approvalId
        ? rig.approve(made.approvalId).then(() => all().engine.table.all().at(-1).id)
        : made.ids[0];
    },
  });
}
