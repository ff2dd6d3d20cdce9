/**
 * Zigbee2MQTT speaks for its devices, and repeats what it remembers of them whenever it or Home Assistant
 * starts. This tells such a repeat from news.
 */
import type { Clock } from "../../core/clock.js";
import { hourMs, minuteMs, secondMs } from "../../core/duration.js";
import type { Entity } from "./entity.js";
import { finiteNumber, type Payload } from "./payload.js";

/** It waits up to half a minute after a birth message, and then goes through its devices. */
const burstMs = 45 * secondMs;
/** Clocks differ by this much, and messages are delayed, without anything being old. */
const slackMs = minuteMs;
const givenUpAfterMs = 25 * hourMs;

export const isBridgeTopic = (topic: string) => topic.endsWith("/bridge/state");

export interface Dating {
  /** How long ago the device last spoke, if the message says. */
  ageMs?: number;
  /** The whole message is from the gateway's memory. */
  isReplay: boolean;
  /** A value that has not changed is. */
  mayRepeat: boolean;
}

/** What is known of one device's gateway. */
export class Gateway {
  /** Whether the device is behind one at all. */
  isPresent: boolean;
  private lastSeenMs: number | undefined;
  private burst: { untilMs: number; coversUnheard: boolean } | undefined;

  constructor(
    entity: Entity,
    private readonly clock: Clock,
  ) {
    const topics = [...entity.feeds, ...(entity.availability?.sources ?? [])].map(({ topic }) => topic);
    this.isPresent = topics.some((topic) => isBridgeTopic(topic) || topic.startsWith("zigbee2mqtt/"));
  }

  /** Its own last word is so old that an `online` cannot be believed. */
  get hasLostDevice(): boolean {
    return this.lastSeenMs !== undefined && this.clock.wallMs() - this.lastSeenMs > givenUpAfterMs;
  }

  /** With `coversUnheard`, a device's first message in the burst is a repeat too. */
  expectBurst(sinceMs: number, coversUnheard = false): void {
    this.burst = { untilMs: sinceMs + burstMs, coversUnheard };
  }

  /** The next message may be the answer to a command. */
  endBurst(): void {
    this.burst = undefined;
  }

  date(payload: Payload, retained: boolean, isFirst: boolean): Dating {
    const isJson = payload.text.startsWith("{");
    this.isPresent ||= isJson && payload.text.includes('"linkquality"');
    const seenMs = isJson && payload.text.includes('"last_seen"') ? lastSeenIn(payload) : undefined;
    const { burst, lastSeenMs } = this;
    // Each device is repeated once.
    if (!retained) this.endBurst();
    const isInBurst = this.isPresent && !retained && this.clock.monotonicMs() < (burst?.untilMs ?? 0);
    if (seenMs === undefined)
      return { isReplay: isInBurst && isFirst && Boolean(burst?.coversUnheard), mayRepeat: isInBurst };

    this.lastSeenMs = seenMs;
    const ageMs = this.clock.wallMs() - seenMs;
    const hasSpoken = seenMs > (lastSeenMs ?? Number.POSITIVE_INFINITY);
    // A date in the future shows only that this board's clock is behind.
    if (ageMs < -slackMs) return { isReplay: isInBurst && !hasSpoken, mayRepeat: seenMs === lastSeenMs };
    return {
      ageMs: Math.max(ageMs, 0),
      isReplay: !hasSpoken && ageMs > slackMs,
      mayRepeat: seenMs === lastSeenMs,
    };
  }
}

/** ISO 8601, or milliseconds or seconds since 1970. */
function lastSeenIn(payload: Payload): number | undefined {
  const given = payload.at("last_seen");
  const number = finiteNumber(given);
  if (number !== undefined) return number < 1e11 ? number * secondMs : number;
  return (typeof given === "string" && Date.parse(given)) || undefined;
}
