import { z } from "zod";
import { BridleError } from "../core/errors.js";
import type { Device } from "../devices/device.js";
import type { DeviceConfig } from "../devices/links.js";
import type { DeviceRegistry, Labels } from "../devices/registry.js";
import { specShape } from "../devices/spec.js";
import type { Store } from "../store/store.js";

const migrations = [
  `CREATE TABLE device_labels (
    device TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, in_file TEXT NOT NULL,
    PRIMARY KEY (device, key)) WITHOUT ROWID`,
];

const aliasesMax = 20;

/** `null` goes back to what the file or the device says. An empty `area` is no room. */
export const labelChanges = z
  .strictObject({
    name: specShape.name.nullable(),
    aliases: specShape.aliases
      .refine((aliases) => aliases.length <= aliasesMax, `expected at most ${aliasesMax} aliases`)
      .nullable(),
    area: z.string().trim().max(200).nullable(),
  })
  .partial();

interface Row {
  device: string;
  key: keyof Labels;
  value: string;
  in_file: string;
}

/** The names, aliases and rooms that the owner has given. Each outranks the file until the file's own value changes. */
export class DeviceLabels {
  constructor(
    private readonly store: Store,
    private readonly registry: DeviceRegistry,
    private readonly configured: Record<string, DeviceConfig>,
  ) {
    store.migrate("device_labels", migrations);
    const rows = store.all<Row>("SELECT * FROM device_labels");
    for (const row of rows) if (!this.stands(row)) store.defer(() => this.erase(row.device, row.key));
    for (const id of new Set(rows.map(({ device }) => device))) this.apply(id);
  }

  /** Throws `not_found`, or `storage` with nothing changed. */
  change(id: string, changes: z.output<typeof labelChanges>): Device {
    const { store, registry } = this;
    const device = registry.device(id);
    if (!device) throw new BridleError("not_found", `There is no device "${id.slice(0, 80)}".`);
    store.transaction(() => {
      for (const key of labelChanges.keyof().options) {
        const row = [id, key, JSON.stringify(changes[key]), this.inFile(id, key)];
        if (changes[key] === null) this.erase(id, key);
        else if (key in changes)
          store.run("INSERT OR REPLACE INTO device_labels VALUES (?, ?, ?, ?)", ...row);
      }
    });
    this.apply(id);
    return registry.device(id) ?? device;
  }

  private apply(id: string): void {
    const rows = this.store.all<Row>("SELECT * FROM device_labels WHERE device = ?", id);
    const labels = rows.filter((row) => this.stands(row)).map(({ key, value }) => [key, JSON.parse(value)]);
    this.registry.label(id, Object.fromEntries(labels));
  }

  private stands({ device, key, in_file }: Row): boolean {
    return in_file === this.inFile(device, key);
  }

  private inFile(id: string, key: keyof Labels): string {
    return JSON.stringify(this.configured[id]?.spec?.[key] ?? null);
  }

  private erase(id: string, key: keyof Labels): void {
    this.store.run("DELETE FROM device_labels WHERE device = ? AND key = ?", id, key);
  }
}
