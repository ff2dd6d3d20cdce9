import type { Law } from "../../src/automation/control/laws.js";
import { seededRandom } from "../simulation/random.js";

/** Joules, watts, seconds and °C. */
export interface Build {
  capacity: number;
  watts: number;
  /** Watts lost for each degree above the room. */
  loss: number;
  heaterLag: number;
  probeLag: number;
  deadTime: number;
  room: number;
  start: number;
  target: number;
  /** How often the probe reports. */
  period: number;
}

/** A heater that warms up, a body that leaks, and a probe that is slow, late and reads in sixteenths. */
export class Vessel {
  temperature: number;
  private heat = 0;
  private noise = 0;
  private readonly random = seededRandom(1);
  private probe: number;
  private readonly onTheWay: number[];

  constructor(readonly build: Build) {
    this.temperature = this.probe = build.start;
    this.onTheWay = Array(Math.round(build.deadTime)).fill(build.start);
  }

  /** One second at this share of full power. */
  tick(share: number): void {
    const { capacity, watts, loss, heaterLag, probeLag, room } = this.build;
    this.heat += (share * watts - this.heat) * (1 - Math.exp(-1 / heaterLag));
    this.temperature += (this.heat - loss * (this.temperature - room)) / capacity;
    this.noise = (this.random.below(61) - 30) / 1_000;
    this.onTheWay.push(this.temperature);
    this.probe += (this.onTheWay.shift() - this.probe) * (1 - Math.exp(-1 / probeLag));
  }

  get reading(): number {
    return Math.round((this.probe + this.noise) * 16) / 16;
  }
}

export const families = ["kettle", "nearly there", "air", "fermenter"] as const;

export function buildOf(family: (typeof families)[number], seed: number): Build {
  const random = seededRandom(seed);
  const between = (least: number, most: number) => least * (most / least) ** (random.below(1e6) / 1e6);
  const lags = {
    heaterLag: between(8, 180),
    probeLag: between(4, 60),
    deadTime: between(2, 60),
    period: Math.round(between(1, 10)),
  };
  const room = between(8, 24);
  if (family === "air") {
    const [watts, reach, settling] = [between(100, 2_000), between(15, 60), between(600, 5_000)];
    const loss = watts / reach;
    return {
      ...lags,
      watts,
      loss,
      capacity: loss * settling,
      room,
      start: room,
      target: room + reach * between(0.2, 0.7),
    };
  }
  const litres = between(5, 100);
  const body = { capacity: litres * 4_186, loss: litres ** (2 / 3) * between(0.3, 1.5), room, ...lags };
  if (family === "fermenter") {
    const watts = body.loss * between(12, 30);
    return {
      ...body,
      watts,
      heaterLag: between(100, 600),
      probeLag: between(30, 200),
      start: room,
      target: room + between(3, 8),
    };
  }
  const watts = Math.max(Math.min(litres * between(40, 400), 6_000), body.loss * 110);
  const target = between(40, 78);
  return { ...body, watts, target, start: family === "kettle" ? room : target - between(4, 15) };
}

/** Runs a law on a vessel, a second at a time, and measures the true temperature. */
export function trial(law: Law, vessel: Vessel, target: number, seconds: number, fromSecond = 0, sign = 1) {
  const side = sign > 0 ? "raise" : "lower";
  const result = { arrival: Number.POSITIVE_INFINITY, overshoot: 0, swing: 0, starts: [] as number[] };
  let [level, dueMs, reading] = [0, 0, vessel.reading];
  for (let second = 0; second < seconds; second++) {
    let given = 0;
    const startMs = (fromSecond + second) * 1_000;
    const isNews = second % vessel.build.period === 0 && vessel.reading !== reading;
    if (isNews) reading = vessel.reading;
    if (isNews || second === 0) dueMs = startMs;
    let atMs = startMs;
    while (dueMs < startMs + 1_000) {
      given += (level * (dueMs - atMs)) / 1_000;
      atMs = dueMs;
      const demand = law.step({
        nowMs: atMs,
        reading,
        low: target,
        high: target,
        applied: { [side]: level },
      });
      if (level === 0 && demand.level > 0) result.starts.push(atMs);
      level = demand.level;
      dueMs = atMs + (demand.againMs ?? Number.POSITIVE_INFINITY);
    }
    vessel.tick(sign * (given + (level * (startMs + 1_000 - atMs)) / 1_000));
    const excess = sign * (vessel.temperature - target);
    if (excess > -0.25) result.arrival = Math.min(result.arrival, second);
    result.overshoot = Math.max(result.overshoot, excess);
    if (second > seconds * 0.7) result.swing = Math.max(result.swing, Math.abs(excess));
  }
  return result;
}
