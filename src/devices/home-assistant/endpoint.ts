/** One entity as a device: what it has said, and what to ask of Home Assistant for it. */
import { isDeepStrictEqual } from "node:util";
import type { Connection, HassEntity } from "home-assistant-js-websocket";
import { within } from "../../core/clock.js";
import { minuteMs, secondMs } from "../../core/duration.js";
import { messageOf } from "../../core/errors.js";
import type { Kind, State } from "../device.js";
import { isMeasurement, kindTraits } from "../kinds.js";
import type { Delivery, LinkHost, Permit } from "../link.js";
import { checkInMs } from "../reading.js";
import { defined, type Heard } from "../translation.js";
import { temperatureUnit } from "../units.js";
import { classOf, membersOf, nameOf } from "./describe.js";
import type { Listing } from "./directory.js";
import type { Call, Entity, Plan } from "./domains/domain.js";
import { domains } from "./domains/index.js";
import { domainNameOf } from "./kinds.js";
import { asError } from "./socket.js";

/** Home Assistant answers a call once its integration has, which over a radio may take seconds. */
const answerWithinMs = 10 * secondMs;
/** How long a command that has not shown may still arrive. */
const arrivesWithinMs = 10 * secondMs;
const travelMaxMs = 2 * minuteMs;
/** Home Assistant gives these before anything has reached the device. */
const refusals = ["service_validation_error", "not_found", "invalid_format", "unauthorized"];

export interface Placement extends Listing {
  temperatureUnit: string;
  /** It is no longer wanted, and stays only until its off is paid. */
  isLeaving: boolean;
}

interface Command {
  expect: State;
  sentMs: number;
  isAnswered: boolean;
  hasShown: boolean;
  /** Ends the wait for Home Assistant's answer. */
  onProgress?: () => void;
}

export class Endpoint {
  private state: HassEntity | undefined;
  private saidMs = 0;
  private announced: object | undefined;
  private last: State = {};
  /** Of an event, when it last happened. */
  private happenedAt: string | undefined;
  private latest: Command | undefined;
  private sent: Command[] = [];
  /** What it held, as a group or a scene, when the roster last let it in. */
  private checkedMembers: string[] = [];

  constructor(
    readonly id: string,
    private readonly kind: Kind,
    private placement: Placement,
    private readonly host: LinkHost,
  ) {}

  /** Whether its readings go stale unless they are repeated. */
  get goesStale(): boolean {
    const drifts = ([field, value]: [string, unknown]) =>
      typeof value === "number" && isMeasurement({ kind: this.kind, fields: {} }, field);
    return (
      this.host.entryFor(this.id)?.spec.stale_after !== undefined || Object.entries(this.last).some(drifts)
    );
  }

  /** Takes up what the directory says. False if the device may not be on this link. */
  place(placement: Placement, state: HassEntity, saidMs: number): boolean {
    this.placement = placement;
    const isNew = state !== this.state;
    this.state = state;
    this.saidMs = saidMs;
    this.checkedMembers = membersOf(state);
    const isRedefined = this.announce(state);
    if (isNew || isRedefined) this.show(state, false);
    return this.announced !== undefined;
  }

  /** A change that has just happened. */
  hear(state: HassEntity): void {
    const undecided = this.undecidedValues();
    this.state = state;
    this.saidMs = this.host.clock.monotonicMs();
    this.announce(state);
    this.show(state, true);
    for (const command of this.sent) {
      const isOldNews = Object.entries(command.expect).some(([field, value]) => undecided[field] === value);
      command.hasShown ||= !isOldNews && this.shows(command.expect);
    }
    const { latest } = this;
    if (latest && (latest.hasShown || this.isUnderWay(latest.expect))) latest.onProgress?.();
  }

  /** The device has repeated itself, which Home Assistant does not pass on. */
  hearRepeat(saidMs: number): void {
    if (!this.state || saidMs < this.saidMs + secondMs) return;
    this.saidMs = saidMs;
    this.report(this.last, this.undecidedValues());
  }

  /** The entity has lost its state, or the link its connection. */
  lose(): void {
    this.state = undefined;
    this.last = {};
    this.host.setPresence(this.id, "unavailable");
  }

  withdraw(): void {
    this.placement = { ...this.placement, isLeaving: true };
    this.announced = undefined;
    this.host.withdraw(this.id);
  }

  async send(permit: Permit, signal: AbortSignal, connection: Connection, code?: string): Promise<Delivery> {
    const { state, host } = this;
    const { name } = permit.device;
    const failed = (reason: string): Delivery => ({ kind: "failed", reason });
    if (this.placement.isLeaving && !permit.protective)
      return failed(`Home Assistant no longer offers ${name}.`);
    // Home Assistant reports success for a call to such an entity, and does nothing.
    if (!state || state.state === "unavailable") return failed(`Home Assistant cannot reach ${name}.`);
    const holdsOthers = !host.entryFor(this.id) && !isDeepStrictEqual(membersOf(state), this.checkedMembers);
    if (holdsOthers && !permit.protective)
      return failed(`The members of ${name} have just changed. Try again in a moment.`);
    let plan: Plan | undefined;
    try {
      plan = domains[this.kind].plan?.({ ...permit, last: this.last }, this.entityOf(state));
    } catch (error) {
      return failed(`I cannot command ${name}. ${messageOf(error)}`);
    }
    if (!plan) return failed(`${name} can only be read.`);
    const expect = state.attributes.assumed_state ? {} : (defined(plan.expect) as State);
    const nowMs = host.clock.monotonicMs();
    // Many door openers take a second "close" as a stop.
    const isRepeat =
      this.latest &&
      nowMs - this.latest.sentMs < travelMaxMs &&
      isDeepStrictEqual(this.latest.expect, expect);
    if (isRepeat && this.isUnderWay(expect)) return { kind: "sent", expect, moving: true };

    const command: Command = { expect, sentMs: nowMs, isAnswered: false, hasShown: false };
    this.sent = [...this.pendingCommands(), command];
    const isInDoubt = this.contestedFields().some((field) => field in expect);
    this.latest = command;
    const call = ([service, data]: Call) =>
      connection.sendMessagePromise({
        ...{ type: "call_service", domain: domainNameOf(state.entity_id), service },
        ...{ service_data: { ...data, code }, target: { entity_id: state.entity_id } },
      });
    const calls =
      plan.calls.length > 0 ? plan.calls.map((each) => () => call(each)) : [() => connection.ping()];
    const trouble = await this.callAll(command, calls, signal, name);
    if (trouble?.kind === "failed") command.hasShown = true;
    if (trouble) return trouble;
    if ("track" in permit.set) this.last.track = Number(permit.set.track);
    // A device that is as it was told to be causes no event. That counts unless an earlier command may yet undo it.
    if (!command.hasShown && command.isAnswered && !isInDoubt && this.shows(expect)) {
      command.hasShown = true;
      this.report(expect);
    }
    return { kind: "sent", expect, moving: this.isUnderWay(expect) };
  }

  /** Undefined once Home Assistant has taken them all, or the device is seen to act. */
  private async callAll(
    command: Command,
    calls: (() => Promise<unknown>)[],
    signal: AbortSignal,
    name: string,
  ): Promise<Delivery | undefined> {
    const unknown = (reason: string): Delivery => ({ kind: "unknown", reason, repeatable: false });
    let isLate = false;
    const progressed = new Promise<"taken">((resolve) => {
      command.onProgress = () => resolve("taken");
    });
    const callInTurn = async (): Promise<Delivery | "taken"> => {
      for (const [index, call] of calls.entries()) {
        if (signal.aborted || isLate) return unknown(`${name} was given only a part of it.`);
        try {
          await call();
        } catch (rejection) {
          const { code = "", message } = asError(rejection);
          const reason = `Home Assistant could not set ${name}: ${message}`;
          return index === 0 && refusals.includes(code) ? { kind: "failed", reason } : unknown(reason);
        }
      }
      return "taken";
    };
    const answered = callInTurn().finally(() => {
      command.isAnswered = true;
    });
    const ends = calls.length === 1 ? [answered, progressed] : [answered];
    const outcome = await within(this.host.clock, answerWithinMs, Promise.race(ends));
    isLate = true;
    if (outcome === "taken") return undefined;
    return outcome ?? unknown(`Home Assistant has not answered for ${name}.`);
  }

  /** The commands that may yet move the device. */
  private pendingCommands(): Command[] {
    const nowMs = this.host.clock.monotonicMs();
    return this.sent.filter(
      ({ hasShown, isAnswered, sentMs }) => !hasShown && (!isAnswered || nowMs - sentMs < arrivesWithinMs),
    );
  }

  /** The fields to which two pending commands give different values. */
  private contestedFields(): string[] {
    const wanted = this.pendingCommands().flatMap(({ expect }) => Object.entries(expect));
    return wanted
      .filter(([field, value]) => wanted.some((other) => other[0] === field && other[1] !== value))
      .map(([field]) => field);
  }

  /** The present values of the contested fields. To hear one again does not prove that the later command has won. */
  private undecidedValues(): Heard {
    return Object.fromEntries(this.contestedFields().map((field) => [field, this.last[field]]));
  }

  private shows(expect: State): boolean {
    const wanted = Object.entries(expect);
    return (
      this.state !== undefined &&
      wanted.length > 0 &&
      wanted.every(([field, value]) => this.last[field] === value)
    );
  }

  private isUnderWay(expect: State): boolean {
    return Boolean(this.state && domains[this.kind].isUnderWay?.(this.entityOf(this.state), expect));
  }

  private entityOf({ state, attributes }: HassEntity): Entity {
    const own = this.placement.temperatureUnit;
    const shown = temperatureUnit(this.host.entryFor(this.id)?.spec.unit) ?? own;
    return { state, attributes, units: { own, shown } };
  }

  /** True if the device has changed. Only then is it announced, since that has the site indexed again. */
  private announce(state: HassEntity): boolean {
    const { id, kind, host } = this;
    const { aliases, area, hidden, isLeaving } = this.placement;
    const spec = {
      ...domains[kind].spec?.(this.entityOf(state)),
      kind,
      name: nameOf(state),
      aliases,
      area,
      class: classOf(kind, state),
      hidden: hidden || isLeaving,
    };
    const announced = { spec, isLeaving };
    if (isDeepStrictEqual(announced, this.announced)) return false;
    this.announced = host.announce(id, spec) ? announced : undefined;
    if (isLeaving) host.withdraw(id);
    return true;
  }

  private show(state: HassEntity, isLive: boolean): void {
    const { fields, event } = kindTraits[this.kind];
    if (state.state === "unavailable") {
      this.last = {};
      this.host.setPresence(this.id, "unavailable");
      return;
    }
    this.host.setPresence(this.id, state.attributes.assumed_state ? "assumed" : "alive");
    const isUnknown = state.state === "unknown";
    if (event) {
      // Its state is the time of the last event, which comes back whenever the entity does.
      const [before, at] = [this.happenedAt, isUnknown ? "" : state.state];
      this.happenedAt = before !== undefined && before > at ? before : at;
      if (!isLive || before === undefined || at <= before) return;
    }
    const heard = isUnknown
      ? Object.fromEntries(Object.keys(fields).map((field) => [field, null]))
      : domains[this.kind].read(this.entityOf(state));
    const values = Object.entries(heard).filter(([, value]) => value !== null && value !== undefined);
    const undecided = this.undecidedValues();
    this.last = event ? {} : (Object.fromEntries(values) as State);
    this.report(heard, undecided);
  }

  private report(heard: Heard, withheld: Heard = {}): void {
    const news = Object.entries(defined(heard)).filter(([field, value]) => withheld[field] !== value);
    this.host.report(this.id, Object.fromEntries(news), {
      assumed: this.state?.attributes.assumed_state,
      ageMs: this.host.clock.monotonicMs() - this.saidMs,
      nextWithinMs: checkInMs,
    });
  }
}
