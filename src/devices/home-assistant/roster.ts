/** Decides which entities are devices, and under which ids. */
import type { HassEntity } from "home-assistant-js-websocket";
import { guardsEntry } from "../kinds.js";
import type { LinkHost, Unsupported, WiredDevice } from "../link.js";
import type { HomeAssistantWiring } from "./config.js";
import { classOf, membersOf, nameOf } from "./describe.js";
import type { Directory } from "./directory.js";
import { Endpoint } from "./endpoint.js";
import { domainNameOf, isEntityId, kindOf } from "./kinds.js";

const leftOutMax = 1_000;

const isSatellite = (entityId: string) => domainNameOf(entityId) === "assist_satellite";

export class Roster {
  /** By entity id, and of every entity: one that is not exposed may be in a group, or be owed an off. */
  readonly states = new Map<string, HassEntity>();
  /** When each last reported, on the monotonic clock. */
  readonly saidMs = new Map<string, number>();
  readonly endpoints = new Map<string, Endpoint>();
  leftOut: Unsupported[] = [];
  /** The voice satellites. They are no devices, but tell where a speaker is. */
  satellites: string[] = [];
  private byEntity = new Map<string, Endpoint[]>();
  /** By device id, the entity that the config gives it, and the id that its entity has since been given. */
  private readonly wired: Map<string, string>;
  private readonly renamed = new Map<string, string>();
  /** The entity id that each registry key had in the last directory. */
  private entityIdsByKey = new Map<string, string>();
  /** The ids whose limits named no entity in the last directory. The owner has been told of them. */
  private orphanedIds: string[] = [];

  constructor(
    devices: WiredDevice<HomeAssistantWiring>[],
    private readonly host: LinkHost,
  ) {
    this.wired = new Map(devices.map(({ id, wiring }) => [id, wiring.entity ?? id]));
  }

  entityOf(id: string): string {
    return this.renamed.get(id) ?? this.wired.get(id) ?? id;
  }

  endpointsOf(entityId: string): Endpoint[] {
    return this.byEntity.get(entityId) ?? [];
  }

  /** Policies and debts are kept by id, so a device that has either follows its entity. */
  rename(from: string, to: string): void {
    for (const id of new Set([...this.wired.keys(), ...this.renamed.keys(), from])) {
      if (this.entityOf(id) !== from || !(this.host.entryFor(id) || this.host.isHeld(id))) continue;
      this.renamed.set(id, to);
      const endpoint = this.endpoints.get(id);
      if (endpoint) this.byEntity.set(to, [...this.endpointsOf(to), endpoint]);
    }
  }

  /** The entities that are needed, exposed or not. */
  needed(): string[] {
    const ids = [...this.candidates()].filter((id) => this.host.entryFor(id) || this.host.isHeld(id));
    const entityIds = ids.map((id) => this.entityOf(id)).filter((entityId) => this.states.has(entityId));
    return [...entityIds, ...[...this.states.keys()].filter(isSatellite)];
  }

  forgetStates(): void {
    for (const kept of [this.states, this.saidMs, this.byEntity]) kept.clear();
    for (const endpoint of this.endpoints.values()) endpoint.lose();
  }

  apply(directory: Directory): void {
    const { host, states } = this;
    this.leftOut = [];
    this.satellites = [...states.keys()].filter(isSatellite);
    this.findMissedRenames(directory);
    this.byEntity = new Map();
    this.reviewRenames();
    const configured = [...this.wired.keys(), ...this.renamed.keys()].filter((id) => host.entryFor(id));
    const configuredIds = new Map(configured.map((id) => [this.entityOf(id), id]));
    host.setAreas(directory.areas);
    for (const id of this.candidates()) {
      const entityId = this.entityOf(id);
      const state = states.get(entityId);
      if (!state) {
        this.endpoints.get(id)?.lose();
        if (directory.isRunning) this.drop(id);
        if (directory.isRunning && this.wired.has(id))
          this.noteLeftOut(id, `Home Assistant has no entity ${entityId}.`);
        continue;
      }
      const entry = host.entryFor(id);
      const owner = configuredIds.get(entityId) ?? id;
      const isAsked = entry ? !entry.exclude : owner === id && entityId === id && directory.exposed.has(id);
      const objection = isAsked ? this.objectionTo(id, owner, state, directory, configuredIds) : undefined;
      if (objection) this.noteLeftOut(id, objection, state);
      const isWanted = isAsked && objection === undefined;
      const [kind, listing] = [kindOf(entityId), directory.listings.get(entityId)];
      if (!kind || !listing || !(isWanted || host.isHeld(id))) {
        this.drop(id);
        continue;
      }
      const placement = { ...listing, temperatureUnit: directory.temperatureUnit, isLeaving: !isWanted };
      const endpoint = this.endpoints.get(id) ?? new Endpoint(id, kind, placement, host);
      if (!endpoint.place(placement, state, this.saidMs.get(entityId) ?? host.clock.monotonicMs())) continue;
      this.endpoints.set(id, endpoint);
      this.byEntity.set(entityId, [...this.endpointsOf(entityId), endpoint]);
    }
    if (directory.isRunning) this.tellOfOrphanedLimits();
  }

  /** An entity that was given another id while Bridle was stopped cannot be traced, and is back without its limits. */
  private tellOfOrphanedLimits(): void {
    const { host } = this;
    const orphanedIds = host.limitedIds().filter((id) => {
      const entityId = this.entityOf(id);
      return isEntityId(entityId) && !this.renamed.has(id) && !this.states.has(entityId);
    });
    for (const id of orphanedIds.filter((each) => !this.orphanedIds.includes(each))) {
      const limits = host.entryFor(id)?.exclude ? "excludes" : "sets limits for";
      host.notice(
        `no_entity:${id}`,
        `The config ${limits} ${this.entityOf(id)}, but Home Assistant has no such entity. If it has a new id, it is unprotected until the config uses that id. If it is on another link, name that link in its entry.`,
      );
    }
    this.orphanedIds = orphanedIds;
  }

  private candidates(): Set<string> {
    return new Set(
      [this.wired, this.renamed, this.endpoints, this.states].flatMap((each) => [...each.keys()]),
    );
  }

  /** No event tells of an entity that was given another id while the connection was down. */
  private findMissedRenames({ listings, isRunning }: Directory): void {
    // While Home Assistant starts, an entity may be missing from one directory and be in the next.
    const known = new Map(isRunning ? [] : this.entityIdsByKey);
    for (const [entityId, { key }] of listings) {
      if (key === undefined) continue;
      const before = this.entityIdsByKey.get(key) ?? entityId;
      if (before !== entityId && !this.states.has(before)) this.rename(before, entityId);
      known.set(key, entityId);
    }
    this.entityIdsByKey = known;
  }

  private reviewRenames(): void {
    for (const [id, entityId] of this.renamed) {
      const isInConfig = this.host.entryFor(id) !== undefined;
      // Whoever replaces a device gives the new one the old one's id.
      const isReplaced = this.states.has(this.wired.get(id) ?? id);
      if (!this.host.isHeld(id) && (isReplaced || !isInConfig)) this.renamed.delete(id);
      else if (isInConfig && !isReplaced)
        this.noteLeftOut(
          id,
          `Home Assistant now calls it ${entityId}. Use that id in the config before the next start.`,
        );
    }
  }

  /** Why an entity is left out. Empty if that needs no telling. */
  private objectionTo(
    id: string,
    owner: string,
    state: HassEntity,
    { listings }: Directory,
    configuredIds: Map<string, string>,
  ): string | undefined {
    const isInConfig = this.host.entryFor(id) !== undefined;
    if (listings.get(state.entity_id)?.isOwn)
      return isInConfig ? "It is one of this board's own devices." : "";
    if (owner !== id) return `It is left out, because it is the same entity as ${owner}.`;
    if (!kindOf(state.entity_id))
      return `Bridle has no devices of the kind ${domainNameOf(state.entity_id)}.`;
    const limited = isInConfig ? undefined : this.limitedMemberOf(state, configuredIds);
    return (
      limited &&
      `It is left out, because it moves ${limited} and would get round its limits. To use it all the same, give it an entry under devices.`
    );
  }

  /** A member, at any depth, that the config excludes or gives a policy, or that asks first where the group would not. */
  private limitedMemberOf(group: HassEntity, configuredIds: Map<string, string>): string | undefined {
    const members = new Set(membersOf(group));
    if (members.size === 0 || kindOf(group.entity_id)?.endsWith("sensor")) return undefined;
    const guards = (entityId: string, given?: string) => {
      const [kind, state] = [kindOf(entityId), this.states.get(entityId)];
      return kind && guardsEntry({ kind, class: given ?? (state && classOf(kind, state)) });
    };
    for (const member of members) {
      const { exclude, spec } = this.host.entryFor(configuredIds.get(member) ?? member) ?? {};
      if (exclude || spec?.safety || (guards(member, spec?.class) && !guards(group.entity_id))) return member;
      for (const inner of membersOf(this.states.get(member))) members.add(inner);
    }
    return undefined;
  }

  private noteLeftOut(id: string, reason: string, state?: HassEntity): void {
    if (this.leftOut.length < leftOutMax) this.leftOut.push({ id, name: state && nameOf(state), reason });
  }

  private drop(id: string): void {
    this.endpoints.get(id)?.withdraw();
    if (!this.host.isHeld(id)) this.endpoints.delete(id);
  }
}
