import type { Automation, AutomationState, LeftOut } from "./automation.js";
import type { AutomationTable } from "./automation-table.js";
import { localToday } from "./calendar.js";
import type { AutomationParts } from "./parts.js";
import type { Runs } from "./runs/runs.js";
import { formatDate } from "./time-of-day.js";

/** Single devices that an automation is to leave alone: one zone skipped tomorrow, or paused until its pipe is mended. */
export class LeftOuts {
  constructor(
    private readonly parts: AutomationParts,
    private readonly table: AutomationTable,
    private readonly runs: Runs,
  ) {}

  /** By device, without what has run out. */
  of({ state }: Automation): [string, LeftOut][] {
    return Object.entries(state.leftOut ?? {}).flatMap(
      ([device, { paused, untilMs, dates = [], next }]): [string, LeftOut][] => {
        const ahead = dates.filter((date) => date >= formatDate(localToday(this.parts)));
        const isPaused = paused && this.parts.timeline.nowMs() < (untilMs ?? Number.POSITIVE_INFINITY);
        const terms = {
          ...(isPaused && { paused, untilMs }),
          ...(ahead.length > 0 && { dates: ahead }),
          ...(next && { next }),
        };
        return Object.keys(terms).length > 0 ? [[device, terms]] : [];
      },
    );
  }

  /** With no terms, takes them back in. It counts for the run under way too. */
  change(automation: Automation, devices: string[], terms?: LeftOut): void {
    const all = new Map(this.of(automation));
    const toCome = [this.runs.progressOf(automation), ...this.runs.queued([automation])].map(
      (each) => each?.device,
    );
    for (const device of devices) {
      const earlier = all.get(device);
      const dates = [...new Set([...(earlier?.dates ?? []), ...(terms?.dates ?? [])])];
      if (!terms) all.delete(device);
      // Its next run is the one under way, if its turn in that is not over.
      else if (!terms.next || !toCome.includes(device)) all.set(device, { ...earlier, ...terms, dates });
    }
    this.table.update(automation, { leftOut: all.size > 0 ? Object.fromEntries(all) : undefined });
    const backAtMs = this.backAtMs(automation);
    if (terms?.next) for (const device of devices) delete backAtMs?.[device];
    if (!terms)
      this.runs.leaveOut(
        automation,
        (leftOut) => leftOut.filter((device) => !devices.includes(device)),
        backAtMs,
      );
    else if (this.appliesNow(terms))
      this.runs.leaveOut(automation, (leftOut) => [...leftOut, ...devices], backAtMs);
  }

  /** Replaces them all. `inRun` is what the run under way leaves out, if that is not just what applies now. */
  set(automation: Automation, leftOut: AutomationState["leftOut"], inRun?: string[]): void {
    this.table.update(automation, { leftOut });
    const now = this.of(automation).flatMap(([device, terms]) =>
      this.appliesNow({ ...terms, next: false }) ? device : [],
    );
    this.runs.leaveOut(automation, () => inRun ?? now, this.backAtMs(automation));
  }

  /** When each device that only a timed pause leaves out is back, on the timeline. */
  backAtMs(automation: Automation): Record<string, number> | undefined {
    const ends = this.of(automation).flatMap(([device, { untilMs, next, dates }]) =>
      untilMs && !this.appliesNow({ next, dates }) ? [[device, untilMs] as const] : [],
    );
    return ends.length > 0 ? Object.fromEntries(ends) : undefined;
  }

  /** What a run that starts now leaves out. That uses up a skip of the next. */
  takeForRun(automation: Automation): string[] | undefined {
    if (!automation.state.leftOut) return undefined;
    const standing = this.of(automation);
    const kept = standing.map(([device, terms]) => [device, { ...terms, next: undefined }]);
    this.table.update(automation, { leftOut: kept.length > 0 ? Object.fromEntries(kept) : undefined });
    return standing.flatMap(([device, terms]) => (this.appliesNow(terms) ? device : []));
  }

  private appliesNow({ paused, next, dates }: LeftOut): boolean {
    return Boolean(paused || next || dates?.includes(formatDate(localToday(this.parts))));
  }
}
