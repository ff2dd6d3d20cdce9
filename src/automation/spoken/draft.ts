import { formatDuration } from "../../core/duration.js";
import type { State } from "../../devices/device.js";
import { isActive, powerState } from "../../devices/kinds.js";
import type { When } from "../../language/when/when.js";
import type { Source } from "../definition.js";
import type { AutomationParts } from "../parts.js";
import { isStop } from "../runs/commands.js";
import type { DeviceStep } from "../step.js";
import { dayNames, type TimeOfDay } from "../time-of-day.js";
import { unclear } from "./moments.js";

export type Command = Pick<DeviceStep, "device" | "for"> & { set: Exclude<DeviceStep["set"], string> };

export const askTime = "At what time?";
/** A wait inside a spoken rule is taken up again after a restart that is no longer than this. */
const resumeWithin = "15 minutes";
const wholeWeek = [0, 1, 2, 3, 4, 5, 6];

/** Exact, and as a person would write it. */
export function written(durationMs: number): string {
  return durationMs % 1_000 === 0 ? formatDuration(durationMs) : `${durationMs / 1_000}s`;
}

const oppositeTests: Record<string, string> = {
  ...{ "<": ">=", "<=": ">", ">": "<=", ">=": "<" },
  ...{ "is on": "is off", "is off": "is on", "is open": "is closed", "is closed": "is open" },
  ...{ "is locked": "is unlocked", "is unlocked": "is locked" },
};

/** A single test is turned round, which reads back better than `not`. */
export function negated(source: string): string {
  const [, subject, test = "", value = ""] = /^(\S+) ([<>]=?|is \w+)( -?[\d.]+)?$/.exec(source) ?? [];
  return Object.hasOwn(oppositeTests, test) ? `${subject} ${oppositeTests[test]}${value}` : `not (${source})`;
}

export function guardOf(conditions: When["conditions"]): { if?: string } {
  const tests = conditions.map(({ lead, source }) => (lead === "unless" ? negated(source) : source));
  const bracketed = tests.map((test) => (tests.length > 1 && test.includes(" or ") ? `(${test})` : test));
  return tests.length > 0 ? { if: bracketed.join(" and ") } : {};
}

export function daysOf({ weekdays = wholeWeek, exceptDays = [] }: When, isNextDay = false): Source {
  const days = weekdays
    .filter((day) => !exceptDays.includes(day))
    .map((day) => (day + Number(isNextDay)) % 7);
  return days.length === 7 ? {} : { days: days.map((day) => dayNames[day]?.slice(0, 3)) };
}

interface Start {
  time?: TimeOfDay;
  moment?: number;
}

/** What one sentence comes to, built up a clause at a time. */
export class Draft {
  readonly sources: Source[] = [];
  readonly now: DeviceStep[] = [];
  /** What the speaker should know besides. */
  readonly notes: string[] = [];
  readonly nowLocal: number;
  private lastStart: (Start & { devices: string }) | undefined;

  constructor(readonly parts: AutomationParts) {
    this.nowLocal = parts.calendar.toLocal(parts.clock.wallMs());
  }

  sendNow(commands: Command[]): void {
    this.now.push(...commands.map((command): DeviceStep => ({ kind: "device", ...command })));
  }

  keep(triggers: Source, commands: Command[], waitMs?: number): void {
    const steps = commands.map(({ device, set, for: forMs }) => ({
      device,
      set,
      ...(forMs && { for: written(forMs) }),
    }));
    // An end that comes late is better than none.
    const isOneTime = triggers.after !== undefined || (triggers.date !== undefined && !triggers.every);
    const isEnd =
      isOneTime &&
      commands.every((command) =>
        isStop({ kind: "device", retry: 0, ...command }, this.parts.registry.device(command.device)),
      );
    if (isEnd) triggers.grace = "1 day";
    this.sources.push(
      waitMs
        ? { ...triggers, do: [{ wait: written(waitMs) }, ...steps], resume_within: resumeWithin }
        : { ...triggers, do: steps },
    );
  }

  keepLevel(triggers: Source, commands: Command[]): void {
    this.keep(triggers, commands);
    Object.assign(this.sources.at(-1) ?? {}, { else: this.opposites(commands) });
  }

  opposites(commands: Command[]): Command[] {
    return commands.map((command) => {
      const device = this.parts.registry.device(command.device);
      const starts = this.starts(command);
      const set = device && starts !== undefined && powerState(device, starts ? "off" : "on");
      if (!set) throw unclear("Say the start and the end as two separate rules, each with its value.");
      return { device: command.device, set };
    });
  }

  noteTime(commands: Command[], at: Start): void {
    const isStart = commands.every((command) => this.starts(command));
    this.lastStart = isStart ? { ...at, devices: commands.map(({ device }) => device).join() } : undefined;
  }

  /** When the clause before started what these commands end. */
  startOf(commands: Command[]): Start | undefined {
    const isSame = this.lastStart?.devices === commands.map(({ device }) => device).join();
    return isSame && commands.every((command) => this.starts(command) === false) ? this.lastStart : undefined;
  }

  private starts({ device: id, set }: Command): boolean | undefined {
    const device = this.parts.registry.device(id);
    if (!device || Object.values(set).some((change) => typeof change === "object")) return undefined;
    return isActive(device, set as State) ?? (device.kind === "light" || device.kind === "fan" || undefined);
  }
}
