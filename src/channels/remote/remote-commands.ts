/** Commands from the uplink's broker. A sender is known by its topic, which the broker's access rules keep to it. */

import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Caller } from "../../core/caller.js";
import { isoTime } from "../../core/clock.js";
import { formatDuration, secondMs } from "../../core/duration.js";
import { BridleError, toBridleError } from "../../core/errors.js";
import { check, describeProblems } from "../../core/problems.js";
import { TokenBucket } from "../../core/token-bucket.js";
import type { FeatureInstance } from "../../harness/feature.js";
import type { Runtime } from "../../harness/runtime.js";
import { askSchema } from "../../harness/turns.js";
import type { Message } from "../../mqtt/connection.js";
import type { Gauge } from "../../observability/metrics.js";
import { topicOf } from "../../telemetry/uplink/formats.js";
import type { Uplink } from "../../telemetry/uplink/uplink.js";
import { setInput } from "../../tools/calls.js";
import type { RemoteConfig } from "./config.js";

const burst = 30;
const perSecond = 2;

const envelope = z.object({
  key: z.string().min(1).max(200),
  expires: z.iso.datetime({ offset: true, error: "expected a time such as 2027-03-01T18:00:00Z" }),
});
const shapes = {
  stop: z.strictObject({ ...envelope.shape, stop: z.literal(true) }),
  text: z.strictObject({ ...envelope.shape, ...askSchema.shape }),
  device: z.strictObject({ ...envelope.shape, ...setInput.shape, for: z.string().optional() }),
};
type Command = z.output<(typeof shapes)[keyof typeof shapes]>;

interface Sender {
  caller: Caller;
  replyTopic: string;
  bucket: TokenBucket;
}

export class RemoteCommands implements FeatureInstance {
  /** Messages that got no reply, since the start. */
  readonly dropped = { retained: 0, oversized: 0, flooding: 0 };
  private readonly senders = new Map<string, Sender>();
  /** Commands and turns keep their keys on disk. A stop's is kept here, so that a repeat does not undo a resume. */
  private readonly stops = new LRUCache<string, Promise<object>>({ max: 1_000 });

  constructor(
    private readonly config: RemoteConfig,
    private readonly runtime: Runtime,
    private readonly uplink: Uplink,
  ) {
    for (const [name, { role }] of Object.entries(config.senders)) {
      this.senders.set(topicOf(runtime.config.name, `commands/${name}`), {
        caller: { id: `remote:${name}`, role, channel: "mqtt", isListed: true },
        replyTopic: topicOf(runtime.config.name, `replies/${name}`),
        bucket: new TokenBucket(burst, perSecond),
      });
    }
    uplink.listener = {
      filters: [...this.senders.keys()],
      onMessage: (message) => void this.hear(message),
      onOversized: () => this.drop("oversized"),
    };
  }

  stop(): void {
    this.uplink.listener = undefined;
  }

  gauges(): Gauge[] {
    const help = "Remote commands dropped unanswered since the start.";
    return Object.entries(this.dropped).map(([why, value]) => ({
      name: "remote_dropped",
      help,
      value,
      labels: { why },
    }));
  }

  private async hear({ topic, payload, retained }: Message): Promise<void> {
    const sender = this.senders.get(topic);
    if (!sender || payload.length === 0) return;
    if (retained) return this.drop("retained");
    const data = readJson(payload);
    const { safety, redact } = this.runtime.parts;
    const wouldStop = data?.stop === true && !safety.emergencyStop.state().latched;
    const isAdmitted = sender.bucket.take(this.runtime.parts.clock.monotonicMs());
    if (!isAdmitted && !wouldStop) return this.drop("flooding");
    const key = envelope.shape.key.safeParse(data?.key).data;
    const reply = await this.obey(data, sender.caller).catch((cause) => {
      const { message, code, fault } = toBridleError(cause);
      return { error: redact(message), code, fault };
    });
    if (isAdmitted || !("error" in reply)) {
      await this.uplink.connection.publish(sender.replyTopic, JSON.stringify({ key, ...reply }), {
        timeoutMs: 30 * secondMs,
      });
    }
  }

  private async obey(data: Record<string, unknown> | undefined, caller: Caller): Promise<object> {
    const { runtime } = this;
    const command = parse(data);
    const { key, expires, ...asked } = command;
    const expiresMs = this.deadlineOf(expires, "stop" in asked);
    if ("text" in asked) return runtime.ask({ ...asked, caller, key, expiresMs });
    if ("device" in asked) {
      const { at: _at, ...result } = await runtime.call(
        { tool: "set", input: asked },
        { caller, key, expiresMs },
      );
      if (result.status !== "error") return result;
      throw new BridleError(result.fault === "user" ? "bad_input" : "internal", result.summary);
    }
    const scopedKey = JSON.stringify([caller.id, key]);
    const report = this.stops.get(scopedKey) ?? runtime.emergencyStop(caller);
    this.stops.set(scopedKey, report);
    return report;
  }

  /** On the monotonic clock. The bound on a lifetime also catches a board whose clock is far behind. */
  private deadlineOf(expires: string, isStop: boolean): number {
    const { clock } = this.runtime.parts;
    const leftMs = Date.parse(expires) - clock.wallMs();
    const now = `This board's time is ${isoTime(clock.wallMs())}.`;
    if (leftMs <= 0) throw new BridleError("bad_input", `The command has expired. ${now}`);
    if (leftMs > this.config.max_lifetime && !isStop) {
      const limit = formatDuration(this.config.max_lifetime);
      throw new BridleError("bad_input", `expires: expected a time at most ${limit} ahead. ${now}`);
    }
    return clock.monotonicMs() + leftMs;
  }

  private drop(why: keyof RemoteCommands["dropped"]): void {
    const count = ++this.dropped[why];
    if (Number.isInteger(Math.log10(count))) this.runtime.parts.log("warn", "remote_dropped", { why, count });
  }
}

function readJson(payload: Buffer): Record<string, unknown> | undefined {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(new TextDecoder().decode(payload)));
  } catch {
    return undefined;
  }
}

function parse(data: Record<string, unknown> | undefined): Command {
  const shape = Object.entries(shapes).find(([name]) => data && name in data)?.[1];
  if (!shape) {
    throw new BridleError(
      "bad_input",
      "Expected a JSON object with key, expires and one of device, text or stop.",
    );
  }
  const checked = check<Command>(shape, data);
  if (checked.ok) return checked.value;
  throw new BridleError("bad_input", describeProblems(checked.problems));
}
