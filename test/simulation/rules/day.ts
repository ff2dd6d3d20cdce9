/** One seed: a few eventful hours of a whole site, with the oracle looking after each event. */
import { z } from "zod";
import { SimulatedClock } from "../../../src/core/simulated-clock.js";
import { readConfig } from "../../../src/create-runtime.js";
import { defineLink, type LinkHost } from "../../../src/devices/link.js";
import { assemble } from "../../../src/harness/assemble.js";
import { automationFeature, automationFeatures } from "../../../src/harness/automation-feature.js";
import type { Runtime } from "../../../src/harness/runtime.js";
import { Board, Disk, Life } from "../board.js";
import type { Tally } from "../day.js";
import { type Random, seededRandom } from "../random.js";
import { Oracle, type World } from "./oracle.js";
import { configured, minuteMs, outputs, readings, siteConfig, stored, token } from "./site.js";

const eventsPerDay = 24;
const owner = { id: "owner", role: "owner", channel: "library" };
const disk = new Disk();
const configs = new Map();
let today: Day;

const link = defineLink({
  type: "simulated",
  options: z.object({}),
  wiring: z.object({}),
  discovers: () => true,
  create: (_options, _devices, host) => today.linkFor(host),
});

export async function liveRulesDay(seed: number, tally: Tally = {}): Promise<string | undefined> {
  today = new Day(seededRandom(seed), tally);
  const broken = await today.live();
  return broken && `seed ${seed}: ${broken}`;
}

class Day implements World {
  readonly on = Object.fromEntries(outputs.map((id) => [id, false]));
  readonly values = { air: 15, tank: 50, soil: 50, water: 40, leak: 0 };
  isLinkUp = true;
  isStopped = false;
  private readonly clock = new SimulatedClock();
  private readonly board = new Board(this.clock, disk.emptied());
  private readonly oracle = new Oracle(this);
  private readonly story: string[] = [];
  private readonly paused = new Set<string>();
  private readonly without = new Set<string>();
  private sitterRole: string | undefined = "operator";
  private airingId = "";
  private life: Life;
  private host: LinkHost;
  private runtime: Runtime;

  constructor(
    private readonly random: Random,
    private readonly tally: Tally,
  ) {}

  get inactive() {
    return new Set([...this.paused, ...this.without]);
  }

  nowMs = () => this.clock.monotonicMs();
  alerts = () => this.runtime.parts.alerts.active().map(({ key }) => key);

  async live(): Promise<string | undefined> {
    const { random, clock } = this;
    await this.start();
    const caller = this.runtime.identities.identify(token, "http");
    [this.airingId] = (
      await this.automations().create({ batch: "b", sources: [stored], now: [] }, { caller })
    ).ids;
    // Most of a day's commands go to a few outputs, so that they meet.
    const busy = [random.pick(outputs), random.pick(outputs)];
    const events = Object.entries(this.events([...busy, ...busy, ...busy, ...outputs])).flatMap(
      ([, [weight, run]]) => Array(weight).fill(run),
    );
    let broken: string | undefined;
    for (let count = 0; count < eventsPerDay && !broken; count++) {
      await random.pick(events)();
      for (const waitMs of [5_000, random.below(random.pick([1, 3, 10, 20]) * minuteMs)]) {
        await clock.advance(waitMs);
        broken ??= this.oracle.check();
      }
    }
    this.life.crash();
    return broken && [`${broken} (at ${(this.nowMs() / minuteMs).toFixed(2)} min)`, ...this.story].join("\n");
  }

  linkFor(host: LinkHost) {
    const { life } = this;
    this.host = host;
    return {
      start: () => this.connect(),
      stop() {},
      send: async ({ device: { id }, set }) => {
        if (!life.alive || !this.isLinkUp) return { kind: "failed", reason: "Offline." } as const;
        this.note("  sent", id, set.on);
        if (set.on) this.oracle.started(id);
        this.on[id] = set.on;
        if (id !== "lamp") host.clock.after(5, () => this.isLinkUp && host.report(id, { on: this.on[id] }));
        return { kind: "sent", expect: id === "lamp" ? {} : set } as const;
      },
    };
  }

  private events(likely: string[]): Record<string, [number, () => unknown]> {
    const { random } = this;
    const rules = [...Object.keys(configured).filter((id) => id !== "spill"), "airing"];
    return {
      reading: [12, () => this.read(random.pick(["air", "air", ...Object.keys(readings)]))],
      command: [
        9,
        () =>
          this.command(
            random.pick(likely),
            random.chance(0.5),
            random.chance(0.5) ? (1 + random.below(25)) * minuteMs : undefined,
          ),
      ],
      wall: [1, () => this.switchOffAtWall(random.pick(likely))],
      release: [2, () => this.release(random.pick(likely))],
      vat: [3, () => this.setVat(random.chance(0.8))],
      pause: [2, () => this.pauseOrResume(random.pick(rules))],
      remove: [1, () => random.chance(0.5) && this.removeAiring()],
      reload: [3, () => this.reload(random.chance(0.5) ? random.pick(rules.slice(0, -1)) : undefined)],
      revoke: [1, () => random.chance(0.5) && this.revoke()],
      restart: [4, () => this.restart(random.pick(["crash", "power cut", "shutdown"]))],
      stop: [2, () => this.pressOrRelease()],
      link: [2, () => this.loseLink()],
    };
  }

  private automations() {
    return this.runtime.feature(automationFeature).automations;
  }

  private async finish<T>(work: Promise<T>): Promise<T> {
    let isDone = false;
    void work.catch(() => {}).then(() => (isDone = true));
    while (!isDone) await this.clock.advance(50);
    return work;
  }

  private connect(): void {
    const { host } = this;
    host.setConnected(this.isLinkUp);
    if (!this.isLinkUp) return;
    host.announce("fan", { kind: "switch" });
    for (const id of [...outputs, ...Object.keys(readings)]) host.setPresence(id, "alive");
    for (const [id, value] of Object.entries(this.values)) host.report(id, { value });
    for (const id of outputs) if (id !== "lamp") host.report(id, { on: this.on[id] });
  }

  private read(id: string): void {
    this.values[id] = id !== "leak" && this.random.chance(0.12) ? null : this.random.pick(readings[id]);
    this.note("reading", id, this.values[id]);
    this.host.report(id, { value: this.values[id] });
  }

  private async command(device: string, on: boolean, forMs: number | undefined): Promise<void> {
    const input = { device, set: { on }, for: forMs && `${forMs}ms` };
    const { gate, emergencyStop } = this.runtime.parts.safety;
    const terms = {
      caller: owner,
      approved: true,
      stopCount: emergencyStop.state().count,
      expiresMs: Infinity,
    };
    const verdict = gate.vet({ ...input, forMs, ...terms });
    this.note("command", device, on, forMs && forMs / minuteMs, verdict.reason);
    if (verdict.kind !== "cleared") return;
    this.oracle.commanded(device, on, forMs);
    const { approvalId } = await this.finish(this.runtime.call({ tool: "set", input }));
    if (approvalId) await this.finish(this.runtime.approve(String(approvalId), true));
  }

  private switchOffAtWall(id: string): void {
    if (!this.on[id] || id === "lamp") return;
    this.note("wall", id);
    this.oracle.commanded(id, false, undefined);
    this.on[id] = false;
    this.host.report(id, { on: false });
  }

  private async release(id: string): Promise<void> {
    if (this.isStopped) return;
    this.note("release", id);
    this.oracle.released(id);
    await this.finish(this.runtime.call({ tool: "release", input: { devices: [id] } }));
  }

  private async setVat(on: boolean): Promise<void> {
    if (this.isStopped) return;
    this.note("thermostat", on);
    this.oracle.isVatOn = on;
    if (on) this.oracle.released("element");
    await this.finish(
      this.runtime.call({
        tool: "set",
        input: { device: "vat", set: on ? { target_temperature: 60 } : { on } },
      }),
    );
  }

  private async pauseOrResume(rule: string): Promise<void> {
    if (this.without.has(rule)) return;
    const op = this.paused.delete(rule) ? "resume" : "pause";
    if (op === "pause") this.paused.add(rule);
    if (rule === "up") this.oracle.pairWasEnded();
    this.note(op, rule);
    await this.automations().manage(
      { op, ids: [rule === "airing" ? this.airingId : rule] },
      { caller: owner },
    );
  }

  private async removeAiring(): Promise<void> {
    if (this.without.has("airing")) return;
    this.note("delete");
    this.without.add("airing");
    await this.automations().manage({ op: "remove", ids: [this.airingId] }, { caller: owner });
  }

  private async revoke(): Promise<void> {
    if (this.paused.has("airing")) return;
    this.sitterRole = this.random.pick(["viewer", undefined]);
    this.note("revoke", this.sitterRole);
    this.without.add("airing");
    await this.reload(undefined);
  }

  /** A rule leaves the config or comes back. A bad config never gets as far as the runtime. */
  private async reload(rule: string | undefined): Promise<void> {
    if (rule && !this.without.delete(rule)) this.without.add(rule);
    if (rule) this.paused.delete(rule);
    if (rule === "up" || rule === "down") this.oracle.pairWasEnded();
    this.note("reload", rule);
    const config = await this.config();
    const site = await this.finish(this.runtime.handOver(config));
    await this.run(config, { clock: site.clock, site });
  }

  private async restart(how: string): Promise<void> {
    this.note(how);
    if (how === "shutdown") await this.finish(this.runtime.stop());
    this.life.crash();
    if (how === "power cut" && this.random.chance(0.5)) for (const id of outputs) this.on[id] = false;
    await this.clock.advance(this.random.below(this.random.pick([1, 30]) * minuteMs));
    if (how === "power cut") this.board.reboot();
    await this.start();
  }

  private async pressOrRelease(): Promise<void> {
    this.note(this.isStopped ? "resume from the stop" : "stop");
    this.isStopped = !this.isStopped;
    if (!this.isStopped) return void this.runtime.releaseStop();
    this.oracle.isVatOn = false;
    await this.finish(this.runtime.emergencyStop());
  }

  private async loseLink(): Promise<void> {
    this.note("link down");
    this.isLinkUp = false;
    this.connect();
    if (this.random.chance(0.3)) for (const id of outputs) this.on[id] = false;
    await this.clock.advance(this.random.below(this.random.pick([1, 20]) * minuteMs));
    this.note("link up");
    this.isLinkUp = true;
    this.connect();
  }

  private async config() {
    const key = JSON.stringify([[...this.without].sort(), this.sitterRole]);
    if (!configs.has(key))
      configs.set(key, await readConfig(siteConfig(this.without, this.sitterRole), [link]));
    return configs.get(key);
  }

  private async start(): Promise<void> {
    this.life = new Life(() => {});
    this.note("start");
    await this.run(await this.config(), { clock: this.board.clockFor(this.life) });
  }

  private async run(config, supplies): Promise<void> {
    const storage = this.board.storageFor(this.life, supplies.clock);
    this.runtime = await assemble(config, automationFeatures, { ...supplies, storage });
    this.runtime.on(
      "event",
      ({ type, data }) => type === "alert" && this.note("  alert", data.state, data.key),
    );
    await this.runtime.start();
  }

  private note(what: string, ...details: unknown[]): void {
    this.tally[what.trim()] = (this.tally[what.trim()] ?? 0) + 1;
    this.story.push(
      [(this.nowMs() / minuteMs).toFixed(2), what, ...details.filter((each) => each !== undefined)].join(" "),
    );
  }
}
