import { type Clock, sleep, within } from "../core/clock.js";
import { secondMs } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import type { State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import type { Delivery, Permit } from "../devices/link.js";
import type { Links } from "../devices/links.js";
import type { DeviceRegistry, Report } from "../devices/registry.js";
import { shows } from "./changes.js";

const attemptsMax = 8;
const retryPauseMs = 10;
/** The time limit for a link that fails to bound its own send. */
const linkPatienceMs = 15 * secondMs;
const slowKinds = ["cover", "valve", "vacuum", "alarm_control_panel"];

export interface RunResult {
  status: "confirmed" | "sent" | "failed" | "unknown";
  reason?: string;
  /** The device has accepted it, and has not arrived yet. */
  moving?: true;
}

/** Only the gate and the guardian call this, and each only for what it has cleared. */
export function issuePermit(terms: Pick<Permit, Extract<keyof Permit, string>>): Permit {
  return Object.freeze({ ...terms, set: Object.freeze({ ...terms.set }) }) as Permit;
}

interface RunnerParts {
  registry: DeviceRegistry;
  links: Links;
  clock: Clock;
  confirmWithinMs: number;
}

/** Takes a permit to its link and finds out what came of it. Nothing else ever retries an actuation. */
export class Runner {
  private readonly listeners = new Map<string, Set<(values: State) => void>>();

  constructor(private readonly parts: RunnerParts) {
    parts.registry.on("report", ({ device, values, source }: Report) => {
      if (source === "live") for (const listener of this.listeners.get(device.id) ?? []) listener(values);
    });
  }

  /**
   * Never rejects, and reaches the link before it first yields. `wasInDoubt` says that the device's
   * last reading may predate an earlier command.
   */
  async run(permit: Permit, signal: AbortSignal, wasInDoubt: boolean): Promise<RunResult> {
    const { registry, clock, confirmWithinMs } = this.parts;
    const { device } = permit;
    const knownBefore =
      !wasInDoubt && registry.presence(device.id) === "alive" ? registry.state(device.id) : {};
    const heard: State = {};
    const answered = new AbortController();
    let expected: State | undefined;
    const stopListening = this.listen(device.id, (values) => {
      Object.assign(heard, values);
      if (expected && shows(device, heard, expected)) answered.abort();
    });
    try {
      let delivery = await this.deliver(permit, signal);
      if (delivery.kind === "failed" || delivery.kind === "unknown") {
        return { status: delivery.kind, reason: asSentence(delivery.reason) };
      }
      if (delivery.kind === "acknowledged") {
        // A report that the device still runs outweighs its acknowledgement, since its relay may be stuck.
        const isContradicted = permit.protective && isActive(device, heard) && !isActive(device, permit.set);
        if (!isContradicted) {
          const state = registry.state(device.id);
          if (!signal.aborted)
            this.assume(permit, (field) => !(field in heard) && state[field] !== permit.set[field]);
          return { status: "confirmed" };
        }
        delivery = { kind: "sent", expect: permit.set };
      }
      const { expect } = delivery;
      expected = expect;
      if (!signal.aborted) this.assume(permit, (field) => !(field in expect));
      if (!delivery.moving && !shows(device, heard, expected)) {
        const giveUp = () => answered.abort();
        signal.addEventListener("abort", giveUp);
        if (!signal.aborted) await sleep(clock, confirmWithinMs, answered.signal);
        signal.removeEventListener("abort", giveUp);
      }
      if (shows(device, heard, expected)) {
        const asked = Object.keys(permit.set).filter((field) => !permit.implied.includes(field));
        return { status: asked.every((field) => field in expect) ? "confirmed" : "sent" };
      }
      if (delivery.moving) return { status: "sent", moving: true };
      const heardAny = Object.keys(expected).some((field) => field in heard);
      const underWay = heardAny && !permit.protective && slowKinds.includes(device.kind);
      // Some firmware says nothing when told to be what it already is.
      const nothingToSay = !heardAny && shows(device, knownBefore, expected);
      if (underWay || nothingToSay) return { status: "sent" };
      return { status: "unknown", reason: `${device.name} did not confirm it.` };
    } finally {
      stopListening();
    }
  }

  private async deliver(permit: Permit, signal: AbortSignal): Promise<Delivery> {
    const { clock } = this.parts;
    const startedMs = clock.monotonicMs();
    let delivery = await this.attempt(permit, signal);
    for (
      let attempt = 1;
      attempt < attemptsMax && delivery.kind === "unknown" && delivery.repeatable;
      attempt++
    ) {
      await sleep(clock, retryPauseMs * attempt, signal);
      if (signal.aborted) break;
      // A device that times the run itself must not be given the whole time again.
      const forMs = permit.forMs && Math.max(Math.floor(permit.forMs - (clock.monotonicMs() - startedMs)), 1);
      const again = await this.attempt(issuePermit({ ...permit, forMs }), signal);
      // A retry that fails leaves the outcome unknown, since the earlier try may have worked.
      delivery =
        again.kind === "failed" ? { kind: "unknown", reason: again.reason, repeatable: false } : again;
    }
    return delivery;
  }

  private async attempt(permit: Permit, signal: AbortSignal): Promise<Delivery> {
    const { links, clock } = this.parts;
    const link = links.get(permit.device.link);
    if (!link) return { kind: "failed", reason: `The ${permit.device.link} link is not running.` };
    try {
      const delivery = await within(clock, linkPatienceMs, link.send(permit, signal));
      return delivery ?? { kind: "unknown", reason: "The link gave no answer.", repeatable: false };
    } catch (error) {
      return { kind: "unknown", reason: messageOf(error), repeatable: false };
    }
  }

  private assume({ device, set }: Permit, hasNoFeedback: (field: string) => boolean): void {
    const assumed = Object.entries(set).filter(([field]) => hasNoFeedback(field));
    if (assumed.length > 0) this.parts.registry.report(device.id, Object.fromEntries(assumed), "assumed");
  }

  private listen(deviceId: string, listener: (values: State) => void): () => void {
    const listeners = this.listeners.get(deviceId) ?? new Set();
    this.listeners.set(deviceId, listeners.add(listener));
    return () => {
      listeners.delete(listener);
      if (listeners.size === 0) this.listeners.delete(deviceId);
    };
  }
}

export function asSentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
}
