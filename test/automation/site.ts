import Database from "better-sqlite3";
import { viewOf } from "../../src/automation/views.js";
import { readConfig, runtimeFrom } from "../../src/create-runtime.js";
import { automationFeature } from "../../src/harness/automation-feature.js";
import { SimulatedClock } from "../../src/index.js";
import { memoryLatch } from "../../src/safety/latch.js";
import { Store } from "../../src/store/store.js";

export const second = 1_000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;

const device = (kind: string, name: string, rest = {}) => ({ kind, name, link: "bench", ...rest });
const sensor = (name: string, unit: string, value: number, rest = {}) =>
  device("sensor", name, { unit, sim: { state: { value } }, ...rest });

export const devices = {
  hen_lamp: device("light", "Hen Lamp", { area: "coop", features: ["on", "brightness"] }),
  pop_hole: device("cover", "Pop Hole", { area: "coop" }),
  coop_fan: device("switch", "Coop Fan", { area: "coop" }),
  coop_temp: sensor("Coop Temperature", "°C", 18, { area: "coop", class: "temperature" }),
  bore_pump: device("switch", "Bore Pump", { area: "paddock", safety: { max_on: "2h" } }),
  trough: sensor("Trough Level", "%", 60, { area: "paddock", class: "level" }),
  orchard: device("valve", "Orchard Drip", { area: "paddock", flow: "6 l/min" }),
  berries: device("valve", "Berry Drip", { area: "paddock" }),
  churn: device("switch", "Churn", { area: "dairy" }),
  dairy_temp: sensor("Dairy Temperature", "°C", 6, { area: "dairy", class: "temperature" }),
  dairy_door: device("binary_sensor", "Dairy Door", { area: "dairy", class: "door" }),
  dairy_motion: device("binary_sensor", "Dairy Motion", { area: "dairy", class: "motion" }),
  flood: device("binary_sensor", "Flood Sensor", { area: "dairy", class: "moisture" }),
  store_lock: device("lock", "Feed Store Lock", { area: "dairy" }),
  bank: sensor("Battery Voltage", "V", 12.8, { class: "voltage" }),
};

export const location = { timezone: "Europe/Berlin", latitude: 52.5, longitude: 13.4 };
/** Tuesday 4 May 2027, nine in the morning in Berlin. */
export const startMs = Date.parse("2027-05-04T09:00:00+02:00");

/** A smallholding on a simulated clock, whose board can lose power. It holds no real timer, so it needs no clean-up. */
export async function startFarm(config = {}, { clock = new SimulatedClock(startMs), ...options } = {}) {
  const latch = memoryLatch();
  const events = [];
  let store: Store;
  let disk: Buffer | string = ":memory:";
  const whole = (readings = {}, changes = {}) => {
    const all = structuredClone({ ...devices, ...config.devices });
    for (const [id, state] of Object.entries(readings)) all[id].sim = { state };
    return {
      model: "none",
      location,
      ...config,
      links: { bench: { type: "sim" }, ...config.links },
      devices: all,
      ...changes,
    };
  };
  const farm = {
    clock,
    events,
    runtime: undefined,
    automations: undefined,
    sim: undefined,
    /** `readings` are what the sensors show from the start. */
    async boot(readings = {}) {
      store = new Store(new Database(disk), clock);
      await farm.launch(await readConfig(whole(readings), options.links));
    },
    async launch(given: object, site?: object) {
      farm.runtime = await runtimeFrom(given, {
        site,
        ...{ clock, storage: { store, latch, close: () => store.flush() }, ...options },
      });
      farm.runtime.on("event", (event) => events.push(event));
      farm.automations = farm.runtime.feature(automationFeature).automations;
      await farm.runtime.start();
      farm.sim = farm.runtime.parts.links.get("bench");
      await clock.advance(0);
    },
    /** Only what was committed survives. */
    async cutPower(outageMs = 0, readings = {}) {
      disk = store.db.serialize();
      store.db.close();
      clock.reboot(outageMs);
      await farm.boot(readings);
      // Outputs are first sent to their boot state.
      await clock.advance(second);
    },
    async reload(changes = {}) {
      const next = await readConfig(whole({}, changes), options.links);
      await farm.launch(next, await farm.runtime.handOver(next));
    },
    async restart(readings = {}) {
      await farm.runtime.stop();
      disk = store.db.serialize();
      store.close();
      await farm.boot(readings);
    },
    /** Says yes to a read-back and to an approval. */
    async tell(text: string, terms = {}) {
      let result = await farm.runtime.ask({ text, ...terms });
      while (result.asks === "read_back" || result.asks === "approval") {
        result = await farm.runtime.ask({ text: "yes", ...terms });
      }
      await clock.advance(0);
      return result;
    },
    async change(id: string, value: number | boolean) {
      farm.sim.change(id, typeof value === "number" ? { value } : { on: value });
      await clock.advance(0);
    },
    async set(id: string, set: object) {
      const result = await farm.runtime.call({ tool: "set", input: { device: id, set } });
      await clock.advance(0);
      return result;
    },
    owner: { caller: { id: "owner", role: "owner", channel: "terminal" } },
    /** Gives the ids. */
    async create(source: object) {
      const { ids } = await farm.automations.create(
        { batch: `batch-${events.length}`, sources: [source], now: [] },
        farm.owner,
      );
      await clock.advance(0);
      return ids;
    },
    async manage(op: string, id: string, terms = {}) {
      const managed = farm.automations.manage({ op, ids: [id], ...terms }, farm.owner);
      await clock.advance(0);
      return managed;
    },
    view: (id: string) => viewOf(farm.automations.get(id), farm.automations),
    state: (id: string) => farm.sim.snapshot()[id],
    logged: (type: string) => events.filter((event) => event.type === type).map(({ data }) => data),
    /** How often the gate has started a device. */
    starts: (id: string) =>
      farm.logged("intent").filter(({ device, set }) => device === id && (set.on || set.position)).length,
    sources: () => farm.automations.engine.table.all().map(({ source }) => source),
  };
  await farm.boot();
  return farm;
}
