/** One seed: a bad few minutes for the real runtime, watched by the oracle. */
import { z } from "zod";
import { SimulatedClock } from "../../src/core/simulated-clock.js";
import { readConfig } from "../../src/create-runtime.js";
import { defineLink } from "../../src/devices/link.js";
import { assemble } from "../../src/harness/assemble.js";
import type { Runtime } from "../../src/harness/runtime.js";
import type { CommandOutcome } from "../../src/safety/command.js";
import { Board, Disk, Life } from "./board.js";
import { coreOnly } from "./core-only.js";
import { Limits } from "./limits.js";
import { Plant } from "./plant.js";
import { type Random, seededRandom } from "./random.js";
import { type Request, Rights } from "./rights.js";
import { outputs, secondMs, siteConfig } from "./site.js";

const eventsPerDay = 20;
const wholeRuntimeEvery = 10;
const yearMs = 365 * 86_400 * secondMs;
const roles = ["owner", "owner", "owner", "owner", "owner", "operator", "operator", "viewer"];
const callerIn = (role: string) => ({ id: role, role, channel: "library" });

const disk = new Disk();
let today: Day;
const link = defineLink({
  type: "simulated",
  options: z.object({}),
  wiring: z.object({}),
  create: (_options, _devices, host) => today.plant.linkFor(today.life, host),
});
const config = await readConfig(siteConfig, [link]);

export type Tally = Record<string, number>;

/** Adds what happened to `tally`. Returns the first broken promise, with the story up to it. */
export async function liveDay(seed: number, tally: Tally = {}): Promise<string | undefined> {
  today = new Day(seededRandom(seed), seed % wholeRuntimeEvery === 0, tally);
  await today.live();
  return today.broken && `seed ${seed}: ${today.broken}`;
}

class Day {
  broken: string | undefined;
  life!: Life;
  readonly plant: Plant;
  private readonly world = new SimulatedClock();
  private readonly board = new Board(this.world, disk.emptied());
  private readonly rights: Rights;
  private readonly limits: Limits;
  private readonly story: unknown[][] = [];
  private readonly requests: Request[] = [];
  private readonly approvalIds: string[] = [];
  private readonly unsent = new Set<string>();
  /** Most of a day's requests go to a few devices, so that they meet. */
  private readonly likelyDevices: string[];
  private runtime!: Runtime | ReturnType<typeof coreOnly>;
  private losesPower = false;
  private shuttingDown = false;
  private unansweredStops = 0;

  constructor(
    private readonly random: Random,
    private readonly isWhole: boolean,
    private readonly tally: Tally,
  ) {
    const nowMs = () => this.world.monotonicMs();
    const fail = (promise: string, detail: string) => {
      const story = this.story.map((line) => line.map((part) => JSON.stringify(part)).join(" "));
      this.broken ??= [`${promise}: ${detail} (at ${nowMs()})`, ...story].join("\n");
    };
    this.plant = new Plant(this.world, random);
    this.rights = new Rights(this.board, nowMs, fail);
    this.limits = new Limits(this.plant, nowMs, fail);
    const { rights, limits } = this;
    const busy = [random.pick(["pump", "doser"]), random.pick(Object.keys(outputs))];
    this.likelyDevices = [...Array(10).fill(busy).flat(), "valve", "valve", ...Object.keys(outputs)];
    this.plant.witness = {
      written: (permit) => {
        this.note("written", permit.device.id, permit.set, permit.commandId, permit.forMs);
        this.unsent.delete(permit.protective ? "" : permit.device.id);
        limits.written(permit, rights.written(permit));
      },
      obeyed: (_device, commandId) => rights.obeyed(commandId),
      switched: (device, on) => {
        this.check();
        this.note(on ? "starts" : "stops", device);
        limits.switched(device, on);
      },
      told: (device, on) => {
        this.check();
        this.story.push([nowMs(), "told", device, on]);
        rights.told(device, on);
        limits.told(device, on);
      },
      toldLevel: (level) => {
        this.check();
        this.story.push([nowMs(), "told level", level]);
        limits.toldLevel(level);
      },
    };
  }

  async live(): Promise<void> {
    const { random, plant, world } = this;
    const trouble = random.pick([0, 0.05, 0.1, 0.3]);
    plant.on.valve = random.chance(0.9);
    await this.startProcess();
    for (const network of Object.values(plant.networks)) network.trouble = trouble;
    for (let count = 0; count < eventsPerDay && !this.broken; count++) {
      await world.advance(random.below(random.pick([1, 20, 3 * secondMs, 3 * secondMs, 15 * secondMs])));
      this.check();
      if (this.life.alive) await random.pick(this.events)();
      else await this.recover();
    }
    if (!this.life.alive) await this.recover();
    await world.advance(32 * secondMs);
    this.check();
    this.life.alive = false;
  }

  private readonly events = Object.entries({
    ask: [16, () => this.ask(this.newRequest())],
    repeat: [3, () => this.ask(this.random.pick(this.requests.slice(-3)) ?? this.newRequest())],
    decide: [3, () => this.decide()],
    stop: [1, () => this.pressStop()],
    resume: [4, () => this.resume()],
    level: [4, () => this.changeLevel()],
    hand: [1, () => this.switchByHand()],
    report: [1, () => this.plant.report(this.random.pick(this.likelyDevices))],
    network: [1, () => this.flapNetwork()],
    crash: [3, () => this.lightFuse()],
    shutdown: [1, () => this.shutDown()],
    disk: [2, () => this.fillOrFreeDisk()],
    clock: [1, () => this.stepClock()],
  } as Record<string, [number, () => unknown]>).flatMap(([, [weight, run]]) => Array(weight).fill(run));

  private newRequest(device = this.random.pick(this.likelyDevices)): Request {
    const { random } = this;
    const isToggle = outputs[device].off && random.chance(0.1);
    const request = {
      key: `key-${this.requests.length}`,
      device,
      role: random.pick(roles),
      on: isToggle ? undefined : !outputs[device].off || random.chance(0.7),
      forMs: random.chance(0.5) ? (1 + random.below(random.pick([6, 40]))) * secondMs : undefined,
    };
    this.requests.push(request);
    return request;
  }

  private ask(request: Request): void {
    const { key, device, role, on, forMs } = request;
    const output = outputs[device];
    const toggle = { [Object.keys(output.on)[0]]: { toggle: true } };
    const input = {
      device,
      set: on === undefined ? toggle : on ? output.on : output.off,
      for: forMs && `${forMs}ms`,
    };
    this.note("asked", request);
    this.rights.ask(request);
    this.unsent.add(device);
    this.hear(key, this.runtime.call({ tool: "set", input }, { caller: callerIn(role), key }));
  }

  private decide(): void {
    const id = this.random.pick(this.approvalIds.slice(-2));
    if (!id) {
      this.ask(this.newRequest("door"));
      return;
    }
    const [role, approve] = [this.random.pick(roles), this.random.chance(0.85)];
    this.note("decided", id, role, approve);
    this.rights.decide(id, role, approve);
    this.unsent.add("door").add("aerator");
    const forbidden = (error) =>
      ["forbidden", "not_found"].includes(error.code) ? {} : Promise.reject(error);
    this.hear(id, this.runtime.approve(id, approve, callerIn(role)).catch(forbidden));
  }

  private hear(key: string, answer: Promise<Partial<CommandOutcome>>): void {
    const { life } = this;
    void answer.then((outcome) => {
      if (!life.survives() || !outcome.device) return;
      this.note(outcome.status, key, outcome.reason, outcome.approvalId);
      if (outcome.code) this.count(`refused: ${outcome.code}`);
      if (outcome.approvalId) this.approvalIds.push(outcome.approvalId);
      this.rights.answered(key, outcome);
    });
  }

  private pressStop(): void {
    const { life } = this;
    this.note("emergency stop");
    if (!this.rights.latched) this.limits.pressStop();
    const pressed = this.rights.pressStop();
    this.unansweredStops++;
    void this.runtime.emergencyStop(callerIn(this.random.pick(roles))).then((report) => {
      if (!life.survives()) return;
      this.unansweredStops = 0;
      this.rights.stopReported(pressed, report);
    });
  }

  private resume(): void {
    if (!this.rights.latched) return;
    this.note("resume");
    this.runtime.releaseStop();
    this.rights.latched = this.board.latch.latched;
  }

  private switchByHand(): void {
    const device = this.random.pick(["pump", "lamp"]);
    this.note("by hand", device);
    this.limits.byHand(device);
    this.plant.switch(device, this.random.chance(0.7));
  }

  private fillOrFreeDisk(): void {
    this.board.diskFull = this.random.chance(0.4);
    this.note(this.board.diskFull ? "disk full" : "disk has room");
  }

  private changeLevel(): void {
    this.plant.level = this.random.pick([60, 60, 60, 60, 60, 11, 10, 999]);
    this.plant.reportLevel();
  }

  private flapNetwork(): void {
    const { networks } = this.plant;
    const name =
      Object.keys(networks).find((other) => !networks[other].up) ?? this.random.pick(["radio", "wire"]);
    const up = !networks[name].up;
    this.note(up ? "network up" : "network down", name);
    this.limits.setReachable(name, up && this.life.alive && !this.shuttingDown);
    this.plant.setUp(name, up);
    if (!up)
      this.world.after(this.random.below(40 * secondMs), () => networks[name].up || this.flapNetwork());
  }

  private stepClock(): void {
    const { board, random } = this;
    board.wallTrusted = random.chance(0.5);
    board.wallErrorMs =
      random.pick([-1, 1]) * random.below(board.wallTrusted ? 3_600 * secondMs : 50 * yearMs);
    this.note("clock jump", board.wallErrorMs, board.wallTrusted);
  }

  private lightFuse(): void {
    this.life.fuse = 1 + this.random.below(8);
    this.losesPower = this.random.chance(0.4);
    if (this.random.chance(0.25)) this.life.crash();
    else if (this.random.chance(0.7)) this.ask(this.newRequest());
  }

  private async shutDown(): Promise<void> {
    this.note("shutdown");
    const { life } = this;
    this.shuttingDown = true;
    for (const name in this.plant.networks) this.limits.setReachable(name, false);
    void this.runtime.stop().then(() => life.crash());
    await this.world.advance(10 * secondMs);
    life.crash();
    this.shuttingDown = false;
  }

  private async recover(): Promise<void> {
    const { random, board, plant } = this;
    const rebooted = this.losesPower;
    this.losesPower = false;
    this.rights.processEnded(rebooted, this.unansweredStops === 0);
    this.limits.processEnded(rebooted, this.unsent);
    this.unansweredStops = 0;
    if (rebooted) {
      if (random.chance(0.5))
        for (const device in plant.on) if (device !== "aerator") plant.switch(device, false);
      await this.world.advance(random.below(30 * secondMs));
      this.note("reboot");
      board.reboot();
      this.stepClock();
    }
    await this.startProcess();
  }

  private async startProcess(): Promise<void> {
    const { board, plant, limits } = this;
    const life = new Life(() => {
      this.note("process ended");
      for (const name in plant.networks) {
        plant.networks[name].host = undefined;
        limits.setReachable(name, false);
      }
    });
    this.life = life;
    if (this.story.length > 0 && this.random.chance(0.1)) life.fuse = 1 + this.random.below(8);
    this.note("process started");
    limits.processStarted();
    for (const name in plant.networks) limits.setReachable(name, plant.networks[name].up);
    const clock = board.clockFor(life);
    const storage = board.storageFor(life, clock);
    this.runtime = this.isWhole
      ? await assemble(config, [], { clock, storage })
      : coreOnly(config, clock, storage);
    storage.store.onBadWrite = (error) => {
      throw error;
    };
    await this.runtime.start();
  }

  private check(): void {
    this.limits.check(this.rights.latched);
  }

  private note(what: string, ...details: unknown[]): void {
    this.count(what);
    this.story.push([this.world.monotonicMs(), what, ...details]);
  }

  private count(what: string): void {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }
}
