/**
 * An id begins with its kind, and a policy is kept by id. So that a heater announced again as a light keeps
 * its limits, it keeps its id; and whatever takes over from a lock or a garage door stays guarded.
 */
import { kinds } from "../../device.js";
import { guardsEntry, kindTraits } from "../../kinds.js";
import { devicesMax } from "../../links.js";
import { startMessages } from "../endpoint.js";
import type { Entity } from "../entity.js";

const outputKinds = kinds.filter((kind) => kindTraits[kind].power);

/** What starting it sends, spelled one way: Tasmota reads POWER and Power1 alike. */
export function outputsOf(entity: Entity): string[] {
  return startMessages(entity).map(({ topic, payload }) =>
    `${topic.replace(/\/power1$/i, "/power")} ${payload}`.toLowerCase(),
  );
}

const pathOf = (id: string) => id.slice(id.indexOf("."));

export class Successors {
  /** Of the devices that the config amends, by what starts them. Kept when they go. */
  private readonly amendedByOutput = new Map<string, string>();
  private readonly commandTopics = new Map<string, string | undefined>();
  /** The paths and command topics of all that has guarded an entry. */
  private readonly guarded = new Set<string>();

  constructor(
    private readonly isAmended: (id: string) => boolean,
    private readonly isAnnounced: (id: string) => boolean,
  ) {}

  idFor(id: string, entity: Entity): string {
    if (!entity.plan || !kindTraits[entity.spec.kind].power || this.isAmended(id)) return id;
    // Two things that share a path and are commanded apart are two things.
    const isSame = (other: string) =>
      this.isAmended(other) &&
      (!this.isAnnounced(other) || this.commandTopics.get(other) === entity.commandTopic);
    const namesake = outputKinds.map((kind) => kind + pathOf(id)).find(isSame);
    if (namesake || this.amendedByOutput.size === 0) return namesake ?? id;
    return outputsOf(entity).flatMap((output) => this.amendedByOutput.get(output) ?? [])[0] ?? id;
  }

  /** Notes what later announcements must live up to, and holds this one to it. */
  admit(id: string, entity: Entity): void {
    const { spec, plan, commandTopic } = entity;
    if (!plan) return;
    if (this.isAmended(id)) {
      this.commandTopics.set(id, commandTopic);
      if (this.amendedByOutput.size < devicesMax)
        for (const output of outputsOf(entity)) this.amendedByOutput.set(output, id);
    }
    const marks = commandTopic ? [pathOf(id), commandTopic] : [pathOf(id)];
    if (guardsEntry(spec)) {
      if (this.guarded.size < devicesMax) for (const mark of marks) this.guarded.add(mark);
      return;
    }
    const mayOpen = kindTraits[spec.kind].power || kindTraits[spec.kind].main === "press";
    // Nothing says which of its commands opens.
    if (
      mayOpen &&
      spec.class !== "child_lock" &&
      (id.startsWith("lock.") || marks.some((mark) => this.guarded.has(mark)))
    ) {
      spec.safety = { approval: "always" };
    }
  }
}
