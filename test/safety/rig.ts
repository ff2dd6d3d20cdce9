/** The real runtime on a link that does as the test says, on a board that can crash, lose power and fill up. */
import { onTestFinished } from "vitest";
import { z } from "zod";
import { parseDurationMs } from "../../src/core/duration.js";
import { readConfig, runtimeFrom } from "../../src/create-runtime.js";
import {
  type Delivery,
  defineLink,
  type LinkHost,
  type LogEvent,
  type Permit,
  type Runtime,
  SimulatedClock,
} from "../../src/index.js";
import { Board, Life } from "../simulation/board.js";

export const on = { on: true };
export const off = { on: false };
export const as = (role: string, channel = "http") => ({ id: role, role, channel });

/**
 * `obeys` reports its new state, `mute` obeys and says nothing, `deaf` does neither, `blind` has no feedback,
 * `acks` acknowledges without a report, and `refuses` proves that nothing happened.
 */
type Manner = "obeys" | "mute" | "deaf" | "blind" | "acks" | "refuses" | ((permit) => Delivery);

/** A device is a switch unless it says otherwise, and starts in its `state`. */
export async function startRig(devices: object, config: object = {}, options: object = {}) {
  const world = new SimulatedClock();
  const board = new Board(world);
  const atRest = { switch: off, fan: off, light: off, climate: off, lock: { locked: true } };
  const entries = Object.entries(devices).map(([id, { state, announced, ...device }]) => {
    const { kind = announced ? undefined : "switch" } = device;
    const shape = kind ?? announced.kind;
    const resting = atRest[shape] ?? (/valve|cover/.test(shape) ? { position: 0 } : {});
    return { id, announced, device: { ...device, kind }, state: { ...resting, ...state } };
  });
  let life: Life;

  const link = defineLink({
    type: "test",
    options: z.object({}),
    wiring: z.object({}),
    discovers: () => entries.some(({ announced }) => announced),
    create(_options, _devices, host) {
      const own = life;
      rig.connections++;
      rig.host = host;
      return {
        start: () => rig.connect(rig.online),
        stop() {},
        holdsTime: () => rig.holdsTime,
        async send(permit): Promise<Delivery> {
          const { device, set, commandId } = permit;
          if (!own.alive || !rig.online) return { kind: "failed", reason: "Offline." };
          rig.permits.push({ ...permit, wasOnDisk: board.journalled(commandId) !== undefined });
          const manner = rig.manners[device.id] ?? "obeys";
          if (typeof manner === "function") return manner(permit);
          if (manner === "refuses") return { kind: "failed", reason: "It said no." };
          if (manner !== "deaf") Object.assign(rig.actual[device.id], set);
          if (manner === "obeys") host.report(device.id, set);
          if (manner === "acks" || device.kind === "button") return { kind: "acknowledged" };
          return { kind: "sent", expect: manner === "blind" ? {} : set };
        },
      };
    },
  });

  const rig = {
    board,
    runtime: undefined as unknown as Runtime,
    host: undefined as unknown as LinkHost,
    /** What is really so. */
    actual: Object.fromEntries(entries.map(({ id, state }) => [id, state])),
    manners: {} as Record<string, Manner>,
    permits: [] as (Permit & { wasOnDisk: boolean })[],
    events: [] as LogEvent[],
    online: true,
    connections: 0,
    /** The keys of the config other than its devices. A change takes effect at the next start or reload. */
    config: config as Record<string, unknown>,
    presence: "assumed",
    reportsOnConnect: true,
    holdsTime: false,

    /** The states sent to one device, in order. */
    sent: (id: string) => rig.permits.filter(({ device }) => device.id === id).map(({ set }) => set),
    /** As `raised stale:tank`. */
    alerts: () =>
      rig.events.filter(({ type }) => type === "alert").map(({ data }) => `${data.state} ${data.key}`),
    wait: (duration: string) => world.advance(parseDurationMs(duration) as number),

    /** Lets time pass until `work` is done. */
    async finish<T>(work: Promise<T>): Promise<T> {
      let isDone = false;
      work.catch(() => {}).then(() => (isDone = true));
      for (await world.advance(0); !isDone; ) await world.advance(50);
      return work;
    },
    begin: (device: string, set: object, { for: duration, ...terms } = {}) =>
      rig.runtime.call({ tool: "set", input: { device, set, for: duration } }, terms),
    set: (device: string, set: object, terms?: object) => rig.finish(rig.begin(device, set, terms)),
    approve: (id: string, ...rest) => rig.finish(rig.runtime.approve(id, true, ...rest)),
    /** The reader's scores are kept, so that the turn need not wait in real time while the simulated clock runs. */
    read: (text: string) => rig.runtime.parts.language.likeliestLine(text),
    ask: (text: string, caller?) => rig.read(text).then(() => rig.finish(rig.runtime.ask({ text, caller }))),
    stop: () => rig.finish(rig.runtime.emergencyStop()),

    /** The device changes by itself, and says so. */
    async change(id: string, values: object) {
      rig.host.report(id, Object.assign(rig.actual[id], values));
      await world.advance(0);
    },
    connect(online: boolean) {
      rig.online = online;
      rig.host.setConnected(online);
      if (!online) return;
      for (const { id, announced } of entries) {
        if (announced) rig.host.announce(id, announced);
        rig.host.setPresence(id, rig.presence);
      }
      for (const { id } of rig.reportsOnConnect ? entries : []) rig.host.report(id, rig.actual[id]);
    },

    async start(changes: object = {}) {
      life = new Life(() => {});
      await run(await configWith(changes), { clock: board.clockFor(life) });
    },
    /** A device that `changes` sets to null leaves the config. */
    async reload(changes: object = {}) {
      const next = await configWith(changes);
      const site = await rig.finish(rig.runtime.handOver(next));
      await run(next, { site, clock: site.clock });
    },
    /** Shuts down, and starts again after `downFor`. */
    async stopAndStart(downFor = "0s") {
      await rig.finish(rig.runtime.stop());
      await rig.restart(downFor);
    },
    crash: () => life.crash(),
    /** Kills the process, and starts another after `downFor`. */
    async restart(downFor = "0s") {
      life.crash();
      await rig.wait(downFor);
      await rig.start();
    },
    async reboot(downFor = "0s") {
      life.crash();
      await rig.wait(downFor);
      board.reboot();
      await rig.start();
    },
  };
  const configWith = (changes: object) => {
    const kept = entries.filter(({ id }) => changes[id] !== null);
    const devices = {
      ...Object.fromEntries(kept.map(({ id, device }) => [id, { link: "bench", ...device, ...changes[id] }])),
      ...(rig.config.devices as object),
    };
    const links = { bench: { type: "test" }, ...(rig.config.links as object) };
    return readConfig({ model: "none", ...rig.config, links, devices }, [link]);
  };
  const run = async (read, supplies) => {
    const own = life;
    rig.runtime = await runtimeFrom(read, {
      ...supplies,
      storage: board.storageFor(life, supplies.clock),
      ...options,
    });
    rig.runtime.on("event", (event) => own.alive && rig.events.push(event));
    await rig.runtime.start();
    await world.advance(0);
  };
  onTestFinished(() => life.crash());
  await rig.start();
  return rig;
}
