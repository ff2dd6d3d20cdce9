/** Everything that can be asked about one series over a span, from one pass in flat memory. */
import { hourMs } from "../../core/duration.js";
import type { Device, Value } from "../../devices/device.js";
import { isActive, isMeasurement, kindTraits } from "../../devices/kinds.js";
import type { DeviceRegistry } from "../../devices/registry.js";
import type { History, NamedPoint } from "../history.js";
import type { Span } from "../point.js";
import { repeatAfterMs } from "../recorder.js";
import { type Mark, SpellCounter, type Spells, sharePast } from "./spells.js";

const valuesMax = 20;
/** A meter that falls below this share of its count has been reset. */
const resetShare = 0.1;

export interface Sample<T = Value> {
  value: T;
  tsMs: number;
}

/** Each gives the share of a point's time for which it held. */
type Tests = Record<"active" | "resting" | "mark", (point: NamedPoint) => number | undefined>;

/** Told of each stretch for which a point is known to have held. */
type OnHeld = (point: NamedPoint, stretch: Span) => void;

export class Digest {
  /** The last point before the span, however old. */
  before: NamedPoint | undefined;
  /** How much of the span a value is known for. */
  knownMs = 0;
  /** The number that held as the span began. */
  opening: number | undefined;
  first: Sample<number> | undefined;
  last: Sample | undefined;
  min: Sample<number> | undefined;
  max: Sample<number> | undefined;
  /** The sum of value times milliseconds. */
  integral = 0;
  /** How far it has counted up. Undefined if it has fallen, and so is no meter. */
  rise: number | undefined = 0;
  readonly spells = {} as Record<keyof Tests, Spells>;
  readonly msByWord = new Map<string, number>();
  private readonly counters: { test: Tests["mark"]; counter: SpellCounter }[] = [];
  private numericMs = 0;
  private meterAt: number | undefined;
  private held: NamedPoint | undefined;
  private nextGap = 0;

  constructor(
    private readonly span: Span,
    private readonly rules: { holdsMs: number; gaps: Span[]; tests: Tests; onHeld?: OnHeld },
    before?: NamedPoint,
  ) {
    this.before = this.held = before;
    for (const [name, test] of Object.entries(rules.tests)) {
      const counter = new SpellCounter(before && test(before), span.toMs);
      this.counters.push({ test, counter });
      this.spells[name as keyof Tests] = counter.spells;
    }
  }

  /** The plain figures, for a program. */
  get summary() {
    const { min, max, mean, last, knownMs, spells } = this;
    const { ms: activeMs, count: starts, last: lastRun } = spells.active;
    return {
      min: min?.value,
      max: max?.value,
      mean,
      last: last?.value,
      knownMs,
      ...(lastRun && { activeMs, starts }),
    };
  }

  /** Weighted by time. */
  get mean(): number | undefined {
    return this.numericMs > 0 ? this.integral / this.numericMs : this.first?.value;
  }

  add(point: NamedPoint): void {
    const wasHeard = this.settle(point.tsMs) >= point.tsMs;
    this.held = point;
    this.count(point, point.tsMs);
    for (const { test, counter } of this.counters) counter.add(test(point), point.tsMs, wasHeard);
  }

  finish(): this {
    this.settle(this.span.toMs);
    return this;
  }

  /** Credits the value that has held until `untilMs`. Returns the last time at which it is known to have held. */
  private settle(untilMs: number): number {
    const { held, span, rules } = this;
    if (!held) return -Infinity;
    const endMs = Math.min(untilMs, held.tsMs + rules.holdsMs);
    let fromMs = Math.max(held.tsMs, span.fromMs);
    let knownMs = 0;
    let knownUntilMs = held.tsMs;
    const credit = (toMs: number) => {
      if (toMs < fromMs) return;
      knownMs += toMs - fromMs;
      knownUntilMs = toMs;
      rules.onHeld?.(held, { fromMs, toMs });
    };
    while ((rules.gaps[this.nextGap]?.fromMs ?? Infinity) < held.tsMs) this.nextGap++;
    for (
      let index = this.nextGap, gap = rules.gaps[index];
      gap && gap.fromMs < endMs;
      gap = rules.gaps[++index]
    ) {
      credit(gap.fromMs);
      fromMs = Math.max(fromMs, gap.toMs);
    }
    credit(endMs);
    if (held === this.before) this.carryIn(held, knownMs, knownMs > 0 && untilMs >= span.toMs);

    this.knownMs += knownMs;
    const { value } = held;
    if (typeof value === "number") {
      this.numericMs += knownMs;
      this.integral += value * knownMs;
    } else if (knownMs > 0 && (this.msByWord.size < valuesMax || this.msByWord.has(String(value)))) {
      this.msByWord.set(String(value), (this.msByWord.get(String(value)) ?? 0) + knownMs);
    }
    for (const { counter } of this.counters) counter.credit(knownMs, knownUntilMs);
    return knownUntilMs;
  }

  /** A value from before the span is one of its extremes only if it lasted well into it, or is all there is. */
  private carryIn({ value, max }: NamedPoint, knownMs: number, isOnly: boolean): void {
    if (knownMs > 0 && typeof value === "number") this.meterAt = max ?? value;
    if (knownMs > 0 && typeof value === "number") this.opening = value;
    if (isOnly || knownMs > repeatAfterMs) this.count({ value }, this.span.fromMs, false);
  }

  private count(
    { value, min, max }: Pick<NamedPoint, "value" | "min" | "max">,
    tsMs: number,
    meters = true,
  ): void {
    this.last = { value, tsMs };
    if (typeof value !== "number") return;
    const [low, high] = [min ?? value, max ?? value];
    this.first ??= { value, tsMs };
    if (low < (this.min?.value ?? Infinity)) this.min = { value: low, tsMs };
    if (high > (this.max?.value ?? -Infinity)) this.max = { value: high, tsMs };
    if (!meters) return;
    const from = this.meterAt ?? low;
    const step = high >= from ? high - from : low < from * resetShare ? high : undefined;
    this.rise = step === undefined || this.rise === undefined ? undefined : this.rise + step;
    this.meterAt = high;
  }
}

export interface DigestParts {
  history: History;
  registry: DeviceRegistry;
}

export async function digestOf(
  { history, registry }: DigestParts,
  device: Device,
  field: string,
  span: Span,
  options: { mark?: Mark; signal?: AbortSignal; onPoint?(point: NamedPoint): void; onHeld?: OnHeld } = {},
): Promise<Digest> {
  const { mark, signal, onPoint, onHeld } = options;
  const subject = { device: device.id, field };
  // A link that knows its device is alive need not hear from it; anything else has gone quiet after a while.
  const isLasting =
    !isMeasurement(device, field) ||
    (device.staleAfterMs === undefined && registry.presence(device.id) === "alive");
  const holdsMs = isLasting ? Infinity : (device.staleAfterMs ?? hourMs) + repeatAfterMs;
  const before = await history.latest({ ...subject, fromMs: 0, toMs: span.fromMs }, signal);
  const gaps = history.gaps.of(device.id, { fromMs: before?.tsMs ?? span.fromMs, toMs: span.toMs });
  const is = (wanted: boolean) => (point: NamedPoint) => {
    const isOn = activity(device, field, point.value);
    return isOn === undefined ? undefined : Number(isOn === wanted);
  };
  const tests: Tests = {
    active: is(true),
    resting: is(false),
    mark: (point) => mark && sharePast(mark, point),
  };
  const digest = new Digest(span, { holdsMs, gaps, tests, onHeld }, before);
  for await (const points of history.points({ ...subject, ...span }, signal)) {
    for (const point of points) {
      digest.add(point);
      onPoint?.(point);
    }
  }
  return digest.finish();
}

/** Undefined for a value that is neither on nor off. */
export function activity(device: Device, field: string, value: Value): boolean | undefined {
  const { main, power } = kindTraits[device.kind];
  if (power && field === main) return isActive(device, { [field]: value });
  return typeof value === "boolean" ? value : undefined;
}
