import { systemCaller } from "../core/caller.js";
import type { Device } from "../devices/device.js";
import { isActive, kindTraits, powerState } from "../devices/kinds.js";
import type { HolderId } from "../safety/claim.js";
import { ranks, restingState } from "../safety/claim.js";
import type { AutomationParts } from "./parts.js";
import { reliableValue } from "./truth.js";

export const followerHolderOf = (id: string): HolderId => `follower:${id}`;

/** Claims an output while any of its leaders runs, and wants it at rest otherwise. */
export class Follower {
  private readonly onChange = ({ id }: Device) => {
    if (id === this.id || this.leaders.includes(id)) this.review();
  };
  private readonly onReport = ({ device }: { device: Device }) => this.onChange(device);

  constructor(
    private readonly id: string,
    private readonly leaders: string[],
    private readonly parts: AutomationParts,
  ) {}

  start(): void {
    this.parts.registry.on("report", this.onReport).on("doubt", this.onChange).on("device", this.onChange);
    this.review();
  }

  stop(): void {
    this.parts.registry.off("report", this.onReport).off("doubt", this.onChange).off("device", this.onChange);
  }

  private review(): void {
    const { registry, safety, isMock } = this.parts;
    const device = registry.device(this.id);
    if (!device || isMock) return;
    const leaders = this.leaders.flatMap((id) => registry.device(id) ?? []);
    const isLed = leaders.some((leader) => {
      const value = reliableValue(registry, leader.id);
      return value !== undefined && isActive(leader, { [kindTraits[leader.kind].main]: value });
    });
    const rest = restingState(device);
    void safety.keeper.hold({
      ...{ device: this.id, holder: followerHolderOf(this.id), kind: "follower", approved: true },
      by: `${device.name} follows ${leaders.map(({ name }) => name).join(" and ")}`,
      caller: { ...systemCaller, channel: "automation" },
      ...(isLed
        ? { rank: ranks.reading, set: powerState(device, "on") ?? {}, owes: rest }
        : { rank: ranks.idle, set: rest }),
    });
  }
}
