import { formatDuration } from "../../core/duration.js";
import type { State } from "../../devices/device.js";
import { isActive, powerState } from "../../devices/kinds.js";
import type { When } from "../../language/when/when.js";
import type { Source } from "../definition.js";
import type { AutomationParts } from "../parts.js";
import { isStop } from "../runs/commands.js";
import type { DeviceStep } from "../step.js";
import { dayNames, type TimeOfDay } from "../time-of-day.js";
import { Unclear } from "./unclear.js";

export type Command = Pick<DeviceStep, "device" | "for"> & {
  set: Exclude<DeviceStep["set"], string | number>;
};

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
  readonly notes: [english: string, chinese: string][] = [];
  readonly nowLocal: number;
  /** For the clause at hand: what ends the run that it starts, and how long it stands. */
  clause: { until?: string; lastsMs?: number } = {};
  private lastStart: (Start & { devices: string }) | undefined;

  constructor(readonly parts: AutomationParts) {
    this.nowLocal = parts.calendar.toLocal(parts.clock.wallMs());
  }

  /** In whole seconds. */
  msUntil(local: number): number {
    const { calendar, clock } = this.parts;
    return Math.ceil((calendar.toWallMs(local) - clock.wallMs()) / 1_000) * 1_000;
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
    const { until, lastsMs } = this.clause;
    const timeout = until && written(Math.max(...commands.map((command) => command.for ?? 0)));
    this.sources.push({
      ...triggers,
      ...(lastsMs && { ends_after: written(lastsMs) }),
      do: [
        ...(waitMs ? [{ wait: written(waitMs) }] : []),
        ...steps,
        ...(until ? [{ wait_until: until, timeout }, ...this.opposites(commands)] : []),
      ],
      ...(waitMs && { resume_within: resumeWithin }),
    });
  }

  /** The command of this sentence that starts now what these commands end. */
  startedNow(commands: Command[]): DeviceStep | undefined {
    const ends = commands.filter((command) => this.starts(command) === false);
    return this.now.find(({ device }) => ends.some((command) => command.device === device));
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
      if (!set)
        throw new Unclear(
          "Say the start and the end as two separate rules, each with its value.",
          "请把开始和结束分成两条规则，各自说明数值。",
        );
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
