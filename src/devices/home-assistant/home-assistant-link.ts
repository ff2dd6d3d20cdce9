import { isDeepStrictEqual } from "node:util";
import { type Connection, getStates, type StateChangedEvent } from "home-assistant-js-websocket";
import { type Cancel, every, within } from "../../core/clock.js";
import { secondMs } from "../../core/duration.js";
import type { Delivery, Link, LinkHost, Permit, Unsupported, WiredDevice } from "../link.js";
import type { HomeAssistantOptions, HomeAssistantWiring } from "./config.js";
import { membersOf } from "./describe.js";
import { type Directory, directoryEvents, fetchAgesMs, fetchDirectory, fetchExposed } from "./directory.js";
import { Roster } from "./roster.js";
import { Session } from "./session.js";

/** Changes come in bursts. A large site waits longer, so that listing it never takes most of either side's time. */
const listPauseMinMs = 100;
const listPauseFactor = 3;
/** No event tells of a repeated reading, or that an entity with no unique id was exposed. */
const pollEveryMs = 30 * secondMs;
const catchUpWithinMs = secondMs;

/** What lasts as long as one connection. */
interface Visit {
  connection: Connection;
  fail(why: unknown): void;
  directory?: Directory;
  isListing: boolean;
  isOutOfDate: boolean;
  listPauseMs: number;
  cancelList?: Cancel;
  cancelPolls?: Cancel;
}

export class HomeAssistantLink implements Link {
  private readonly session: Session;
  private readonly roster: Roster;
  private readonly pins: Map<string, string | undefined>;
  private visit: Visit | undefined;
  private problem = "Home Assistant is not connected yet.";

  constructor(
    options: HomeAssistantOptions,
    devices: WiredDevice<HomeAssistantWiring>[],
    private readonly host: LinkHost,
  ) {
    this.roster = new Roster(devices, host);
    this.pins = new Map(devices.map(({ id, wiring }) => [id, wiring.pin]));
    this.session = new Session(
      { ...options, ca: options.ca && host.resolvePath(options.ca) },
      {
        clock: host.clock,
        onConnect: (connection, fail) => this.onConnect(connection, fail),
        onDisconnect: (problem) => this.onDisconnect(problem),
      },
    );
  }

  start(): void {
    void this.session.run();
  }

  stop(): void {
    this.session.stop();
    this.endVisit();
  }

  async send(permit: Permit, signal: AbortSignal): Promise<Delivery> {
    const { id, name } = permit.device;
    const { connection } = this.visit ?? {};
    const endpoint = this.roster.endpoints.get(id);
    if (signal.aborted) return { kind: "failed", reason: "It was cancelled before it was sent." };
    if (!connection?.connected) return { kind: "failed", reason: this.problem };
    if (!endpoint) return { kind: "failed", reason: `Home Assistant does not offer ${name}.` };
    return endpoint.send(permit, signal, connection, this.pins.get(id));
  }

  unsupported(): Unsupported[] {
    return this.roster.leftOut;
  }

  async speakerArea(): Promise<string | undefined> {
    const { visit, roster } = this;
    if (!visit || roster.satellites.length === 0) return undefined;
    // The sentence came by another connection, and may have overtaken its satellite's state.
    const caughtUp = visit.connection.ping().then(
      () => true,
      () => false,
    );
    if (!(await within(this.host.clock, catchUpWithinMs, caughtUp))) return undefined;
    const asking = roster.satellites.filter((id) => roster.states.get(id)?.state === "processing");
    const areas = new Set(asking.map((id) => visit.directory?.listings.get(id)?.area));
    return areas.size === 1 ? [...areas][0] : undefined;
  }

  onReload(): void {
    if (!this.visit?.directory) return;
    this.roster.apply(this.visit.directory);
    this.listSoon(this.visit);
  }

  private async onConnect(connection: Connection, fail: Visit["fail"]): Promise<void> {
    const visit: Visit = {
      connection,
      fail,
      isListing: true,
      isOutOfDate: false,
      listPauseMs: listPauseMinMs,
    };
    this.visit = visit;
    const subscribe = <Event>(type: string, listener: (event: Event) => void) =>
      connection.subscribeMessage(
        listener,
        { type: "subscribe_events", event_type: type },
        { resubscribe: false },
      );
    await Promise.all([
      subscribe<StateChangedEvent>("state_changed", ({ data }) => this.onStateChanged(visit, data)),
      ...directoryEvents.map((type) =>
        subscribe<{ data: { entity_id: string; old_entity_id?: string } }>(type, ({ data }) => {
          if (data.old_entity_id) this.roster.rename(data.old_entity_id, data.entity_id);
          this.listSoon(visit);
        }),
      ),
      getStates(connection).then((states) => {
        for (const state of states) this.roster.states.set(state.entity_id, state);
      }),
    ]);
    await this.list(visit);
    if (this.visit === visit)
      visit.cancelPolls = every(this.host.clock, pollEveryMs, () => this.poll(visit).catch(fail));
  }

  private onDisconnect(problem: string): void {
    this.problem = problem;
    this.endVisit();
    this.host.setConnected(false, problem);
    this.roster.forgetStates();
  }

  private endVisit(): void {
    this.visit?.cancelList?.();
    this.visit?.cancelPolls?.();
    this.visit = undefined;
  }

  private onStateChanged(
    visit: Visit,
    { entity_id: id, old_state: before, new_state: state }: StateChangedEvent["data"],
  ): void {
    const { roster } = this;
    if (this.visit !== visit) return;
    if (state) {
      roster.states.set(id, state);
      roster.saidMs.set(id, this.host.clock.monotonicMs());
    } else for (const kept of [roster.states, roster.saidMs]) kept.delete(id);
    for (const endpoint of roster.endpointsOf(id)) {
      if (state) endpoint.hear(state);
      else endpoint.lose();
    }
    if (!before || !state || !isDeepStrictEqual(membersOf(before), membersOf(state))) this.listSoon(visit);
  }

  private listSoon(visit: Visit): void {
    visit.isOutOfDate = true;
    if (visit.isListing || this.visit !== visit) return;
    visit.isListing = true;
    visit.cancelList = this.host.clock.after(visit.listPauseMs, () => this.list(visit).catch(visit.fail));
  }

  private async list(visit: Visit): Promise<void> {
    const { roster, host } = this;
    const startedMs = host.clock.monotonicMs();
    visit.isOutOfDate = false;
    const directory = await fetchDirectory(visit.connection, roster.needed(), host.siteName);
    await this.updateAges(
      visit,
      [...directory.listings.keys()].filter((id) => !roster.saidMs.has(id) && roster.states.has(id)),
    );
    if (this.visit !== visit) return;
    // Entities are used while Home Assistant starts, so that an off need not wait for its slowest integration.
    if (!directory.isRunning && !visit.directory)
      host.setConnected(false, "Home Assistant is still starting.");
    visit.directory = directory;
    roster.apply(directory);
    if (directory.isRunning) host.setConnected(true);
    visit.listPauseMs = Math.max(listPauseMinMs, listPauseFactor * (host.clock.monotonicMs() - startedMs));
    visit.isListing = false;
    if (visit.isOutOfDate) this.listSoon(visit);
  }

  private async poll(visit: Visit): Promise<void> {
    const { roster } = this;
    const ageing = [...roster.endpoints.values()].filter(({ goesStale }) => goesStale);
    await this.updateAges(
      visit,
      ageing.map(({ id }) => roster.entityOf(id)),
    );
    for (const endpoint of ageing) endpoint.hearRepeat(roster.saidMs.get(roster.entityOf(endpoint.id)) ?? 0);
    const exposed = await fetchExposed(visit.connection);
    if (!visit.directory?.isRunning || !isDeepStrictEqual(exposed, visit.directory.exposed))
      this.listSoon(visit);
  }

  private async updateAges({ connection }: Visit, entityIds: string[]): Promise<void> {
    const { saidMs } = this.roster;
    const askedMs = this.host.clock.monotonicMs();
    for (const [id, ageMs] of await fetchAgesMs(connection, entityIds))
      saidMs.set(id, Math.max(askedMs - ageMs, saidMs.get(id) ?? Number.NEGATIVE_INFINITY));
  }
}
