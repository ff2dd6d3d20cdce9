/** Works out from the story alone which outputs may be on and which must be. It shares no code with Bridle. */
import { minuteMs, outputs } from "./site.js";

const overrideMs = 15 * minuteMs;
const doseMs = 3 * minuteMs;
/** Whatever falls due this close to a check may go either way. */
const slackMs = 10_000;
const never = Number.POSITIVE_INFINITY;

export interface World {
  nowMs(): number;
  on: Record<string, boolean>;
  values: Record<string, number | null>;
  isLinkUp: boolean;
  isStopped: boolean;
  /** The rules that are paused, deleted, out of the config or without an author. */
  inactive: Set<string>;
  alerts(): string[];
}

class Output {
  /** A person's word lets it run until then. */
  allowedUntilMs = -never;
  /** A person's off, and when it ends if it had a time. */
  off: { sinceMs: number; untilMs?: number; wasAgainstRule: boolean } | undefined;
  /** What a pause left of a timed run, which goes on whenever Bridle next can. */
  pausedMs = 0;
  wasNeeded = false;
}

export class Oracle {
  isVatOn = false;
  private readonly outputs = Object.fromEntries(outputs.map((id) => [id, new Output()]));
  private hasPairBegun = false;

  constructor(private readonly world: World) {}

  /** Undefined if the rule has no reading. */
  needs(id: string): boolean | undefined {
    const { values, inactive, on } = this.world;
    const minutes = this.world.nowMs() / minuteMs;
    const test = (rule: string, sensor: string, isSo: (value: number) => boolean) =>
      inactive.has(rule) ? false : values[sensor] === null ? undefined : isSo(values[sensor]);
    if (id === "heater") return test("frost", "air", (air) => air < 3);
    if (id === "fan") return test("airing", "air", (air) => air > 28);
    if (id === "element") return this.isVatOn && test("", "water", (water) => water < 60);
    if (id === "lamp") return !inactive.has("window") && minutes >= 30 && minutes < 90;
    if (id === "horn") return this.hasPairBegun && !inactive.has("up") && minutes < 100;
    return id === "pump" && on.valve;
  }

  commanded(id: string, isOn: boolean, forMs: number | undefined): void {
    const [output, nowMs] = [this.outputs[id], this.world.nowMs()];
    const wasRunning = this.world.on[id] || output.off?.untilMs !== undefined;
    if (isOn) {
      output.off = undefined;
      const isBrief = id === "pump" || (id === "element" && this.isVatOn);
      const isPlain = this.needs(id) === false || id === "fan";
      const untimedMs =
        isBrief && this.needs(id) !== undefined
          ? nowMs + overrideMs
          : isPlain || this.needs(id) === undefined
            ? never
            : nowMs;
      output.allowedUntilMs = Math.max(
        forMs ? nowMs + forMs : untimedMs,
        forMs ? nowMs : output.allowedUntilMs,
      );
      return;
    }
    output.off = { sinceMs: nowMs, untilMs: forMs && nowMs + forMs, wasAgainstRule: this.needs(id) === true };
    output.pausedMs = forMs ? Math.max(output.pausedMs, output.allowedUntilMs - nowMs) : 0;
    if (forMs && wasRunning) output.allowedUntilMs += forMs;
    else if (!forMs) output.allowedUntilMs = -never;
  }

  released(id: string): void {
    this.outputs[id].off = undefined;
  }

  /** Bridle has just switched it on. */
  started(id: string): void {
    const [output, nowMs] = [this.outputs[id], this.world.nowMs()];
    if (output.pausedMs > 0) output.allowedUntilMs = Math.max(output.allowedUntilMs, nowMs + output.pausedMs);
    output.pausedMs = 0;
    if (id === "doser")
      output.allowedUntilMs = Math.max(
        output.allowedUntilMs,
        this.world.inactive.has("dose") ? 0 : nowMs + doseMs,
      );
    const isSlot = nowMs >= 20 * minuteMs && nowMs <= 37 * minuteMs;
    if (id === "horn" && isSlot && !this.world.inactive.has("down") && output.allowedUntilMs < nowMs)
      this.hasPairBegun = true;
  }

  /** What was let go of is not taken up again. */
  pairWasEnded(): void {
    this.hasPairBegun = false;
  }

  /** The first broken promise. */
  check(): string | undefined {
    const { world } = this;
    const nowMs = world.nowMs();
    const isNearEdge = [20, 30, 90, 100].some((minutes) => Math.abs(nowMs - minutes * minuteMs) < slackMs);
    if (!world.isLinkUp || isNearEdge) return undefined;
    return outputs.map((id) => this.checkOutput(id, this.outputs[id], nowMs)).find(Boolean);
  }

  private checkOutput(id: string, output: Output, nowMs: number): string | undefined {
    const { on, values, isStopped, inactive } = this.world;
    const needs = this.needs(id);
    const { off, wasNeeded } = output;
    const isTold = (...keys: string[]) => keys.some((key) => this.world.alerts().includes(key));
    output.wasNeeded = needs === true && on[id];
    const isMature = off && nowMs > (off.untilMs ?? off.sinceMs + overrideMs) + slackMs;
    if (isMature && (off.untilMs !== undefined || needs === false)) output.off = undefined;
    const isHalfAPair = id === "horn" && inactive.has("down") && nowMs > 20 * minuteMs;
    if (isHalfAPair && on[id]) output.allowedUntilMs = never;

    if (on[id]) {
      if (isStopped) return `left on: ${id} runs under the stop`;
      if (id === "heater" && !(values.tank > 10)) return "left on: heater runs against its interlock";
      const isKeptOff =
        off && nowMs < (off.untilMs ?? (off.wasAgainstRule ? off.sinceMs + overrideMs : 0)) - slackMs;
      if (isKeptOff) return `unwanted: ${id} runs against a person's off`;
      const mayBePair =
        id === "horn" && nowMs >= 20 * minuteMs && nowMs < 100 * minuteMs && !inactive.has("up");
      const isAllowed = needs || mayBePair || nowMs < output.allowedUntilMs + slackMs;
      return isAllowed ? undefined : `left on: ${id} runs, and nobody wants it`;
    }
    if (isStopped || needs === false) return undefined;
    if (needs === undefined) {
      const isSilent = wasNeeded && !off && !isTold("stale:air", "stale:water", "thermostat:vat");
      return isSilent ? `lapsed: the rule of ${id} lost its reading in silence` : undefined;
    }
    if (id === "fan" && values.leak !== 0) return undefined;
    if (output.off && (!isMature || id === "lamp" || id === "horn")) return undefined;
    if (output.off && isTold(`override:${id}`)) return undefined;
    const mayBeCut = (id === "heater" && !(values.tank > 10)) || id === "element";
    if (mayBeCut && isTold(`cutoff:${id}`, `refused:${id}`)) return undefined;
    return id === "heater" && values.tank === null
      ? undefined
      : `lapsed: ${id} should run, and nobody has been told`;
  }
}
