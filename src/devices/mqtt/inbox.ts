import type { Clock } from "../../core/clock.js";
import type { Message } from "../../mqtt/connection.js";

const sliceMs = 10;
const lastSliceMs = 500;
const waitMaxMs = 1_000;
const messagesMax = 50_000;
const bytesMax = 32 * 1_024 * 1_024;
/** More than one, because some devices put different facts on one topic. */
const keptPerTopic = 8;

interface Waiting {
  message: Message;
  arrivedMs: number;
}

/**
 * Handles messages in order, in slices, so that timers and commands run in between. Nothing is dropped while it
 * keeps up. Once it falls behind, each topic keeps only its newest messages, so the last word always counts.
 */
export class Inbox {
  private waiting: Waiting[] = [];
  private bytes = 0;
  private thinnedMs = Number.NEGATIVE_INFINITY;
  private scheduled: NodeJS.Immediate | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly handle: (message: Message) => void,
    private readonly onDropped: (count: number, topic: string) => void,
  ) {}

  put(message: Message): void {
    this.waiting.push({ message, arrivedMs: this.clock.monotonicMs() });
    this.bytes += sizeOf(message);
    if (this.waiting.length > messagesMax || this.bytes > bytesMax) this.thin();
    this.scheduled ??= setImmediate(() => this.work());
  }

  /** Handles what waits, for a bounded time, and drops the rest. */
  close(): void {
    this.work(lastSliceMs);
    clearImmediate(this.scheduled);
    this.scheduled = undefined;
    const [oldest] = this.waiting;
    if (oldest) this.onDropped(this.waiting.length, oldest.message.topic);
    this.waiting = [];
    this.bytes = 0;
  }

  private work(forMs = sliceMs): void {
    const startedMs = this.clock.monotonicMs();
    if (startedMs - Math.max(this.waiting[0]?.arrivedMs ?? startedMs, this.thinnedMs) > waitMaxMs)
      this.thin();
    clearImmediate(this.scheduled);
    let handled = 0;
    for (const { message } of this.waiting) {
      handled++;
      this.bytes -= sizeOf(message);
      this.handle(message);
      if (this.clock.monotonicMs() - startedMs >= forMs) break;
    }
    this.waiting.splice(0, handled);
    this.scheduled = this.waiting.length > 0 ? setImmediate(() => this.work()) : undefined;
  }

  private thin(): void {
    const counts = new Map<string, number>();
    const kept: Waiting[] = [];
    let droppedTopic = "";
    this.bytes = 0;
    for (const one of this.waiting.toReversed()) {
      const { topic } = one.message;
      const count = (counts.get(topic) ?? 0) + 1;
      counts.set(topic, count);
      if (count > keptPerTopic || kept.length >= messagesMax / 2 || this.bytes > bytesMax / 2)
        droppedTopic = topic;
      else {
        kept.push(one);
        this.bytes += sizeOf(one.message);
      }
    }
    if (droppedTopic) this.onDropped(this.waiting.length - kept.length, droppedTopic);
    this.waiting = kept.reverse();
    this.thinnedMs = this.clock.monotonicMs();
  }
}

function sizeOf({ topic, payload }: Message): number {
  return topic.length + payload.length;
}
