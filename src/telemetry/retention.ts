/** Summarises old readings, and keeps history inside its size. One block at a time, so nothing else waits long. */
import type { Cancel, Clock } from "../core/clock.js";
import { messageOf } from "../core/errors.js";
import type { Alerts } from "../observability/alerts.js";
import type { Log } from "../observability/event-log.js";
import type { Archive } from "./archive.js";
import type { HistoryConfig } from "./config.js";
import type { Block, ReadingLog } from "./reading-log.js";

/** Room is made down to this share of the cap, so that it is made seldom. */
const roomyShare = 0.95;
const archiveShareMax = 0.5;
export const fullAlert = "history:full";

/** Whether the uplink still owes any of a block: not at all, only what the broker rejects, or more. */
export type Debt = "none" | "set_aside" | "waiting";

interface RetentionParts {
  readings: ReadingLog;
  archive: Archive;
  clock: Clock;
  alerts: Alerts;
  log: Log;
}

export class Retention {
  debtOf: (block: Block) => Debt = () => "none";
  /** Runs in the commit that removes a block. */
  onRemove: (() => void) | undefined;
  /** Queries under way. Only the cap moves readings from under them. */
  readers = 0;
  private isMakingRoom = false;
  private cancelStep: Cancel | undefined;

  constructor(
    private readonly config: HistoryConfig,
    private readonly parts: RetentionParts,
  ) {}

  bytes(): number {
    return this.parts.readings.bytes + this.parts.archive.bytes();
  }

  wake(): void {
    this.cancelStep ??= this.parts.clock.after(0, () => {
      this.cancelStep = undefined;
      try {
        if (this.step()) this.wake();
      } catch (error) {
        this.parts.log("debug", "history_tidy_failed", { reason: messageOf(error) });
      }
    });
  }

  stop(): void {
    this.cancelStep?.();
  }

  /** True if there may be more to do. */
  private step(): boolean {
    const { readings, archive, clock, alerts } = this.parts;
    const { max_size: bytesMax, keep_raw: keepMs } = this.config;
    this.isMakingRoom = this.bytes() > bytesMax * (this.isMakingRoom ? roomyShare : 1);
    const oldest = readings.blockFrom(0);
    if (!this.isMakingRoom && this.pack(oldest?.baseMs ?? clock.wallMs())) return true;
    if (!oldest || oldest.bytes === null) return this.isMakingRoom && this.trimArchive();
    const debt = this.debtOf(oldest);
    if (!this.isMakingRoom) {
      const isDue = debt === "none" && this.readers === 0 && oldest.endMs < clock.wallMs() - keepMs;
      return isDue && this.remove(oldest, { summarise: true });
    }
    if ((debt === "waiting" || archive.bytes() > bytesMax * archiveShareMax) && this.trimArchive())
      return true;
    if (debt !== "none") {
      alerts.raise(
        fullAlert,
        "History has reached max_size, and the oldest unsent readings are being dropped.",
      );
    }
    return this.remove(oldest, { summarise: debt !== "waiting" });
  }

  private pack(untilMs: number): boolean {
    return this.readers === 0 && this.parts.readings.transaction(() => this.parts.archive.pack(untilMs));
  }

  private trimArchive(): boolean {
    return this.parts.readings.transaction(() => this.parts.archive.trim());
  }

  private remove(block: Block, { summarise }: { summarise: boolean }): true {
    const { readings, archive } = this.parts;
    readings.transaction(() => {
      if (summarise) archive.add(block);
      readings.remove(block);
      this.onRemove?.();
    });
    return true;
  }
}
