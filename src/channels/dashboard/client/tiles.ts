import type { DeviceView } from "../../../harness/device-views.js";
import type { LiveUpdate } from "../live.js";
import { byId } from "./dom.js";
import { Tile } from "./tile.js";

const shownMax = 120;
const filterFrom = 13;

/** The grid of devices. On a large site it shows the first of those that fit the filter. */
export class Tiles {
  private readonly devices = new Map<string, DeviceView>();
  /** When each view arrived, since its time left counts from then. */
  private readonly heardMs = new Map<string, number>();
  private readonly tiles = new Map<string, Tile>();
  private readonly filter = byId<HTMLInputElement>("filter");

  constructor(private readonly mayControl: boolean) {
    this.filter.oninput = () => this.arrange();
    window.setInterval(() => {
      for (const tile of this.tiles.values()) tile.tick();
    }, 500);
  }

  /** The first update of a connection lists every device. */
  apply({ devices = [], removed = [] }: LiveUpdate, isWhole: boolean): void {
    const isRearranged = isWhole || removed.length > 0 || devices.some(({ id }) => !this.devices.has(id));
    if (isWhole) this.devices.clear();
    for (const id of removed) this.devices.delete(id);
    for (const device of devices) {
      this.devices.set(device.id, device);
      this.heardMs.set(device.id, performance.now());
      this.tiles.get(device.id)?.update(device);
    }
    if (isRearranged) this.arrange();
  }

  private arrange(): void {
    const wanted = this.filter.value.trim().toLowerCase();
    const fitting = [...this.devices.values()].filter(({ name, area, hidden }) =>
      wanted ? `${name} ${area ?? ""}`.toLowerCase().includes(wanted) : !hidden,
    );
    const shown = fitting.slice(0, shownMax);
    for (const id of this.tiles.keys()) if (!shown.some((device) => device.id === id)) this.tiles.delete(id);
    const elements = shown.map((device) => {
      const ageMs = performance.now() - (this.heardMs.get(device.id) ?? 0);
      const aged = { ...device, timeLeftMs: device.timeLeftMs && device.timeLeftMs - ageMs };
      const tile = this.tiles.get(device.id) ?? new Tile(aged, this.mayControl);
      this.tiles.set(device.id, tile);
      return tile.element;
    });
    byId("devices").replaceChildren(...elements);
    this.filter.hidden = this.devices.size < filterFrom;
    const rest = fitting.length - shown.length;
    byId("more").textContent =
      rest > 0 ? `${rest} more. Search to find them.` : shown.length === 0 ? "No devices." : "";
  }
}
