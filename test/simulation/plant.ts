/** The physical devices and the two networks to them. They know nothing of Bridle's rules. */
import type { SimulatedClock } from "../../src/core/simulated-clock.js";
import type { Delivery, Link, LinkHost, Permit } from "../../src/devices/link.js";
import type { Life } from "./board.js";
import type { Random } from "./random.js";
import { meansOn, outputs, secondMs } from "./site.js";

const answerWaitMs = 700;

export interface Witness {
  /** Bridle has put a command on a network. */
  written(permit: Permit): void;
  /** A device has carried one out. */
  obeyed(device: string, commandId: string): void;
  switched(device: string, on: boolean): void;
  /** Bridle is about to be told how a device stands, which may be out of date. */
  told(device: string, on: boolean): void;
  toldLevel(level: number): void;
}

interface Network {
  up: boolean;
  /** The chance that a message is dropped, and again that it is late or comes twice. */
  trouble: number;
  host?: LinkHost;
  /** Messages keep their order, so none arrives before this. */
  lastArrivalMs: { in: number; out: number };
}

export class Plant {
  readonly on: Record<string, boolean> = { aerator: true };
  readonly networks: Record<string, Network> = {
    radio: { up: true, trouble: 0, lastArrivalMs: { in: 0, out: 0 } },
    wire: { up: true, trouble: 0, lastArrivalMs: { in: 0, out: 0 } },
  };
  level = 60;
  witness!: Witness;
  private readonly seenIds = new Set<string>();
  private readonly timers = new Map<string, () => void>();

  constructor(
    private readonly world: SimulatedClock,
    private readonly random: Random,
  ) {}

  linkFor(life: Life, host: LinkHost): Link {
    const network = this.networks[host.name];
    return {
      start: () => {
        if (!life.alive) return;
        network.host = host;
        this.setUp(host.name, network.up);
      },
      stop() {},
      holdsTime: (device) => device === "doser",
      refresh: (device) => life.alive && this.carry(network, "out", () => this.report(device)),
      send: async (permit, signal) => {
        if (!network.up || signal.aborted || !life.survives()) return { kind: "failed", reason: "Offline." };
        this.witness.written(permit);
        const delivery = this.transmit(network, permit, host);
        life.survives();
        return delivery;
      },
    };
  }

  setUp(name: string, up: boolean): void {
    const network = this.networks[name];
    network.up = up;
    network.host?.setConnected(up);
    if (!up) return;
    const devices = Object.keys(outputs).filter((device) => outputs[device].link === name);
    for (const device of devices) network.host?.setPresence(device, name === "wire" ? "alive" : "assumed");
    if (name === "radio") network.host?.setPresence("tank", "assumed");
    for (const device of devices) this.report(device);
    if (name === "radio") this.reportLevel();
  }

  switch(device: string, on: boolean): void {
    this.timers.get(device)?.();
    if (on !== Boolean(this.on[device])) this.witness.switched(device, on);
    this.on[device] = on;
    this.report(device);
  }

  report(device: string): void {
    const { link, on: onValues, off: offValues } = outputs[device];
    const [network, on] = [this.networks[link], Boolean(this.on[device])];
    if (!offValues) return;
    this.carry(network, "in", () => {
      this.witness.told(device, on);
      network.host?.report(device, { ...(on ? onValues : offValues) });
    });
  }

  reportLevel(): void {
    const { level } = this;
    this.carry(this.networks.radio, "in", () => {
      this.witness.toldLevel(level);
      this.networks.radio.host?.report("tank", { value: level });
    });
  }

  private transmit(network: Network, { device, set, commandId, forMs }: Permit, host: LinkHost) {
    const { id } = device;
    const isWire = network === this.networks.wire;
    let answer: (delivery: Delivery) => void = () => {};
    const delivery = new Promise<Delivery>((resolve) => {
      answer = resolve;
    });
    this.carry(network, "out", () => {
      const on = meansOn(id, set);
      if (!(isWire && on && this.seenIds.has(commandId))) {
        this.seenIds.add(commandId);
        this.witness.obeyed(id, commandId);
        if (outputs[id].off) this.switch(id, on);
        if (id === "doser" && forMs !== undefined) {
          this.timers.set(
            id,
            this.world.after(forMs, () => this.switch(id, false)),
          );
        }
      }
      if (!isWire) return;
      // The answer says where the output stands now.
      const isOn = Boolean(this.on[id]);
      this.carry(network, "in", () => {
        if (outputs[id].off) {
          this.witness.told(id, isOn);
          network.host?.report(id, { ...(isOn ? outputs[id].on : outputs[id].off) });
        }
        answer({ kind: "acknowledged" });
      });
    });
    if (!isWire) return { kind: "sent", expect: set } as const;
    const giveUp = () => answer({ kind: "unknown", reason: "No answer.", repeatable: true });
    void delivery.then(host.clock.after(answerWaitMs, giveUp));
    return delivery;
  }

  private carry(network: Network, way: "in" | "out", arrive: () => void): void {
    const { random, world } = this;
    const { trouble, host, lastArrivalMs } = network;
    if (!network.up || random.chance(trouble)) return;
    const nowMs = world.monotonicMs();
    const delayMs = random.chance(trouble) ? random.below(4 * secondMs) : 5;
    lastArrivalMs[way] = Math.max(lastArrivalMs[way], nowMs + delayMs);
    const deliver = () => (way === "out" || (network.up && host && network.host === host)) && arrive();
    world.after(lastArrivalMs[way] - nowMs, deliver);
    if (!random.chance(trouble)) return;
    // A broker may repeat an old report after newer ones.
    const repeatMs = way === "in" && network === this.networks.radio ? random.below(5 * secondMs) : 0;
    world.after(lastArrivalMs[way] - nowMs + repeatMs, deliver);
  }
}
