/** Bounds what the built-in broker keeps. aedes would keep everything, for ever. */
import { Readable } from "node:stream";
import type { Aedes, PublishPacket } from "aedes";
import { megabyte } from "../../core/size.js";
import { hasWildcard, matchesFilter } from "../../mqtt/topics.js";

const retainedBytesMax = 32 * megabyte;
const queuedBytesMax = 8 * megabyte;
/** What a message takes besides its topic and payload. */
const overheadBytes = 256;

type Kept = Partial<Pick<PublishPacket, "topic" | "payload">>;
type Session = { id: string };

/** The part of aedes-persistence that is used here. */
interface Persistence {
  outgoingEnqueueCombi(subscriptions: { clientId: string }[], packet: PublishPacket): Promise<void>;
  outgoingStream(session: Session): Readable;
  outgoingClearMessageId(session: Session, packet: Kept): Promise<unknown>;
  cleanSubscriptions(session: Session): Promise<void>;
}

type OnDropped = (topic: string, count?: number) => void;

export function boundMemory(aedes: Aedes, onDropped: OnDropped): void {
  const persistence: Persistence = Reflect.get(aedes, "persistence");
  Object.assign(persistence, retainedByTopic(onDropped));
  boundQueues(aedes, persistence, onDropped);
}

function bytesOf({ topic = "", payload = "" }: Kept): number {
  return overheadBytes + topic.length + payload.length;
}

/** By topic, because aedes scans every retained message for each filter, which takes seconds with thousands of both. */
function retainedByTopic(onDropped: OnDropped) {
  const retained = new Map<string, PublishPacket>();
  let bytes = 0;
  const matching = (filter: string) =>
    hasWildcard(filter)
      ? [...retained.values()].filter(({ topic }) => matchesFilter(filter, topic))
      : (retained.get(filter) ?? []);
  return {
    async storeRetained(packet: PublishPacket) {
      const { topic, payload } = packet;
      // The old one goes even if the new one does not fit, since it is no longer true.
      const old = retained.get(topic);
      if (old && retained.delete(topic)) bytes -= bytesOf(old);
      if (payload.length === 0) return;
      if (bytes + bytesOf(packet) > retainedBytesMax) return onDropped(topic);
      // A payload is a view of the socket's buffer, and would keep all of it alive.
      const copy = Buffer.alloc(payload.length, payload);
      retained.set(topic, { ...packet, payload: copy });
      bytes += bytesOf(packet);
    },
    createRetainedStreamCombi: (filters: string[]) => Readable.from(filters.flatMap(matching)),
  };
}

/** Ends the sessions that are owed the most, as MQTT allows: their clients are told so when they come back. */
function boundQueues(aedes: Aedes, persistence: Persistence, onDropped: OnDropped): void {
  const enqueue = persistence.outgoingEnqueueCombi.bind(persistence);
  const owed = new Set<string>();
  let bytesSinceSweep = 0;

  const sweep = async () => {
    const queues = await Promise.all(
      [...owed].map(async (id) => {
        const packets: Kept[] = await persistence.outgoingStream({ id }).toArray();
        return { id, packets, bytes: packets.reduce((sum, packet) => sum + bytesOf(packet), 0) };
      }),
    );
    let total = 0;
    for (const { id, packets, bytes } of queues.sort((a, b) => a.bytes - b.bytes)) {
      total += bytes;
      if (bytes === 0) owed.delete(id);
      if (total <= queuedBytesMax) continue;
      (Reflect.get(aedes, "clients") as Record<string, { close(): void }>)[id]?.close();
      await persistence.cleanSubscriptions({ id });
      for (const packet of packets) await persistence.outgoingClearMessageId({ id }, packet);
      onDropped(packets[0]?.topic ?? "", packets.length);
    }
  };

  persistence.outgoingEnqueueCombi = (subscriptions, packet) => {
    const done = enqueue(subscriptions, packet);
    for (const { clientId } of subscriptions) owed.add(clientId);
    bytesSinceSweep += subscriptions.length * bytesOf(packet);
    if (bytesSinceSweep > queuedBytesMax) {
      bytesSinceSweep = 0;
      void sweep();
    }
    return done;
  };
}
