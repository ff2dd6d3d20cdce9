import { systemCaller } from "../core/caller.js";
import type { Device } from "../devices/device.js";
import type { Store } from "../store/store.js";
import { migrateTimers, type TimerParts } from "../store/timers.js";
import type { HolderId } from "./claim.js";
import { type Claim, clashes, holders, offOwed, ranks, suspensionOf, wantsOn } from "./claim.js";

// A timed hold with no run was a thermostat's lease, which must not outrank that thermostat.
const migrations = [
  `CREATE TABLE claims (
    device TEXT NOT NULL, holder TEXT NOT NULL, boot_id TEXT NOT NULL, claim TEXT NOT NULL,
    PRIMARY KEY (device, holder)) WITHOUT ROWID;
  INSERT INTO claims SELECT id,
    CASE WHEN payload ->> 'cause' = 'timed' THEN 'person' WHEN payload ->> 'cause' LIKE 'max_%' THEN 'limit' ELSE 'debt' END,
    boot_id,
    json_patch(json_remove(payload, '$.set', '$.timer'), json_object(
      'owes', payload -> 'set', 'untilMs', due_ms, 'timer', nullif(payload ->> 'timer', 'host'),
      'by', 'owner', 'rank', iif(payload ->> 'cause' = 'timed', iif(payload ->> 'run' IS NULL, 8, 3), 1),
      'set', json(iif(payload ->> 'cause' = 'timed', CASE
        WHEN payload -> '$.set.on' IS NOT NULL THEN '{"on":true}'
        WHEN payload -> '$.set.position' IS NOT NULL THEN '{"position":100}'
        WHEN payload -> '$.set.locked' IS NOT NULL THEN '{"locked":false}'
        ELSE '{"activity":"cleaning"}' END, NULL))))
    FROM timers WHERE kind = 'hold';
  INSERT INTO claims SELECT id, 'return', boot_id,
    json_patch(json_remove(payload, '$.set', '$.forMs', '$.key', '$.stopCount'), json_object(
      'owes', payload -> 'set', 'untilMs', due_ms, 'resumeForMs', payload ->> 'forMs',
      'by', payload ->> '$.caller.id', 'rank', 8))
    FROM timers WHERE kind = 'delayed';
  DELETE FROM timers WHERE kind IN ('hold', 'delayed');`,
];

const none: readonly Claim[] = [];

interface Row {
  device: string;
  holder: HolderId;
  boot_id: string;
  claim: string;
}

/** What Bridle itself lodges unless a claim says otherwise. */
const bridleTerms = { by: "Bridle", rank: ranks.limit, caller: systemCaller } as const;

export type NewClaim = Pick<Claim, "device" | "holder"> & Partial<Claim>;

/** The stored claims, oldest first, each with the boot in which it was written. */
export function storedClaims(store: Store): [Claim, bootId: string][] {
  migrateTimers(store);
  store.migrate("claims", migrations);
  return store
    .all<Row>("SELECT * FROM claims ORDER BY claim ->> 'sinceMs'")
    .map(({ device, holder, boot_id, claim }) => [
      { ...bridleTerms, sinceMs: 0, ...JSON.parse(claim), device, holder },
      boot_id,
    ]);
}

/**
 * The one table of what each output should be. Memory leads and the disk follows with the next commit, so a
 * claim is stored with the command that it causes, and keeps working on a full disk.
 */
export class Claims {
  onChange: (device: string) => void = () => {};
  /** By device, what its run still had to go when the board rebooted. */
  readonly cutShortMs = new Map<string, number>();
  /** Newest first. */
  private readonly byDevice = new Map<string, Claim[]>();
  private readonly devicesByHolder = new Map<string, Set<string>>();

  constructor(private readonly parts: TimerParts) {
    for (const [claim, bootId] of storedClaims(parts.store)) {
      const isFromRule = claim.kind && claim.untilMs === undefined && claim.holder !== holders.return;
      // After a start a rule's claim is dormant until the rule reconfirms it, unless it keeps an output off.
      if (isFromRule && !claim.keepsOff) claim.lapse ??= "dormant";
      this.keep(bootId === parts.clock.bootId ? claim : this.afterReboot(claim));
    }
  }

  of(device: string): readonly Claim[] {
    return this.byDevice.get(device) ?? none;
  }

  get(device: string, holder: HolderId): Claim | undefined {
    return this.of(device).find((claim) => claim.holder === holder);
  }

  heldBy(holder: HolderId): Claim[] {
    return [...(this.devicesByHolder.get(holder) ?? [])].flatMap((device) => this.get(device, holder) ?? []);
  }

  all(): Claim[] {
    return [...this.byDevice.values()].flat();
  }

  /** Those that want something now, best first. Between equals the newest leads. */
  ranked(device: string): Claim[] {
    return this.of(device)
      .filter(({ set, lapse, holder }) => set && !lapse && !this.get(device, suspensionOf(holder)))
      .sort((a, b) => a.rank - b.rank);
  }

  /** Those that no better claim contradicts. */
  inForce(device: string): Claim[] {
    const winners: Claim[] = [];
    for (const claim of this.ranked(device))
      if (!winners.some((better) => clashes(better, claim.set ?? {}))) winners.push(claim);
    return winners;
  }

  isOwedOff(device: Device): boolean {
    return this.of(device.id).some((claim) => offOwed(device, claim));
  }

  /** Replaces the holder's claim on that device. With the same `sinceMs` it keeps its place among equals. */
  put(given: NewClaim): Claim {
    const claim = { ...bridleTerms, sinceMs: this.parts.timeline.nowMs(), ...given };
    this.keep(claim, given.sinceMs !== undefined);
    this.persist(claim.device, claim.holder);
    return claim;
  }

  drop(device: string, holder: HolderId): void {
    if (!this.get(device, holder)) return;
    const rest = this.of(device).filter((claim) => claim.holder !== holder);
    if (rest.length > 0) this.byDevice.set(device, rest);
    else this.byDevice.delete(device);
    const devices = this.devicesByHolder.get(holder);
    if (devices?.delete(device) && devices.size === 0) this.devicesByHolder.delete(holder);
    this.persist(device, holder);
  }

  /** The output is being stopped, or was seen to stop. Its runs hold it no longer, and owe their off until that is certain. */
  interruptRuns(device: Device): void {
    for (const claim of this.of(device.id))
      if (!claim.kind && !claim.lapse && wantsOn(device, claim)) this.put({ ...claim, lapse: "dormant" });
  }

  /** What a pause interrupted is over, so there is nothing to go back to, unless the return brings an end of its own. */
  cancelReturn(device: string): void {
    const pause = this.get(device, holders.return);
    if (!pause || pause.resumeForMs || pause.cause === "boot") return;
    if (pause.kind) this.drop(device, holders.return);
    else if (pause.owes) this.put({ ...pause, owes: undefined });
  }

  private keep(claim: Claim, keepsPlace = false): void {
    const { device, holder } = claim;
    const others = this.of(device).filter((other) => other.holder !== holder);
    const place = keepsPlace ? this.of(device).findIndex((other) => other.holder === holder) : 0;
    this.byDevice.set(device, others.toSpliced(Math.max(place, 0), 0, claim));
    this.devicesByHolder.set(holder, (this.devicesByHolder.get(holder) ?? new Set()).add(device));
  }

  /** A run is over when the board has rebooted. A pause, and whatever stands, keep their time. */
  private afterReboot(claim: Claim): Claim {
    const { device, holder, kind, owes, lapse, untilMs, cause, timer } = claim;
    if (kind || !owes || lapse === "paid" || holder === holders.return || holder === holders.debt)
      return claim;
    if (untilMs !== undefined) {
      // A device may have gone on to its deadline without the board. A whole day's allowance is too much to assume.
      const leftMs = cause === "max_per_day" && !timer ? 0 : untilMs - this.parts.timeline.bootMs;
      const isDaily = cause === "max_per_day" && this.cutShortMs.has(device);
      if (!isDaily) this.cutShortMs.set(device, Math.min(leftMs, this.cutShortMs.get(device) || leftMs));
    }
    return { ...claim, untilMs: 0, lapse: "dormant", cause: holder === holders.limit ? "boot" : cause };
  }

  private persist(device: string, holder: HolderId): void {
    const { store, timeline, clock } = this.parts;
    const write = () => {
      const claim = this.get(device, holder);
      if (!claim) return void store.run("DELETE FROM claims WHERE device = ? AND holder = ?", device, holder);
      const json = JSON.stringify({ ...claim, device: undefined, holder: undefined });
      store.run("INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)", device, holder, clock.bootId, json);
      timeline.mark();
    };
    store.defer(write, `claim ${device} ${holder}`);
    this.onChange(device);
  }
}
