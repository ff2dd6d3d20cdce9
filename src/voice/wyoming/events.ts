/** Wyoming's framing: a line of JSON, then as many bytes of JSON data and of payload as that line declares. */
import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { secondMs } from "../../core/duration.js";
import { BridleError } from "../../core/errors.js";
import { check, describeProblems } from "../../core/problems.js";

export interface WyomingEvent {
  type: string;
  data: Record<string, unknown>;
  payload: Buffer;
}

const jsonBytesMax = 64 * 2 ** 10;
const payloadBytesMax = 2 ** 20;
/** A peer that sends more in a second is read more slowly. */
const perSecondMax = { events: 5_000, bytes: 8 * 2 ** 20 };
const unreadBytesMax = 8 * 2 ** 20;

const dataSchema = z.record(z.string(), z.unknown());
const headerSchema = z.object({
  type: z.string().max(100),
  data: dataSchema.nullish(),
  data_length: z.int().min(0).max(jsonBytesMax).nullish(),
  payload_length: z.int().min(0).max(payloadBytesMax).nullish(),
});

/** Throws `bad_input` at the first thing that is not an event within the limits. */
export async function* readEvents(source: AsyncIterable<Buffer>): AsyncGenerator<WyomingEvent> {
  let unread: Buffer = Buffer.alloc(0);
  let header: z.output<typeof headerSchema> | undefined;
  let second = { startMs: 0, events: 0, bytes: 0 };
  const take = (count: number) => {
    const taken = unread.subarray(0, count);
    unread = unread.subarray(count);
    return taken;
  };
  for await (const chunk of source) {
    unread = unread.length > 0 ? Buffer.concat([unread, chunk]) : chunk;
    while (true) {
      if (!header) {
        const lineEnd = unread.subarray(0, jsonBytesMax).indexOf("\n");
        if (lineEnd < 0 && unread.length >= jsonBytesMax) throw notAnEvent("its first line is over 64 KB");
        if (lineEnd < 0) break;
        header = parse(headerSchema, take(lineEnd + 1));
      }
      const [dataBytes, payloadBytes] = [header.data_length ?? 0, header.payload_length ?? 0];
      if (unread.length < dataBytes + payloadBytes) break;
      const data = { ...header.data, ...(dataBytes > 0 && parse(dataSchema, take(dataBytes))) };
      yield { type: header.type, data, payload: take(payloadBytes) };
      header = undefined;
      second.events++;
    }
    second.bytes += chunk.length;
    if (second.events > perSecondMax.events || second.bytes > perSecondMax.bytes)
      await sleep(Math.max(0, second.startMs + secondMs - performance.now()), undefined, { ref: false });
    if (performance.now() - second.startMs >= secondMs)
      second = { startMs: performance.now(), events: 0, bytes: 0 };
  }
}

/** A peer that has stopped reading is disconnected. */
export function writeEvent(socket: Writable, type: string, data: object = {}, payload?: Buffer): void {
  if (!socket.writable) return;
  // The reference client reads at most 64 KB of a line, so the data follows it.
  const json = Buffer.from(JSON.stringify(data));
  const header = JSON.stringify({ type, data_length: json.length, payload_length: payload?.length });
  socket.write(Buffer.concat([Buffer.from(`${header}\n`), json, ...(payload ? [payload] : [])]));
  if (socket.writableLength > unreadBytesMax) socket.destroy(new Error("it does not read what it is sent"));
}

/** Throws `bad_input`, naming the event and the field. */
export function dataOf<T>(schema: z.ZodType<T>, { type, data }: WyomingEvent): T {
  const checked = check(schema, data, [type]);
  if (checked.ok) return checked.value;
  throw new BridleError("bad_input", describeProblems(checked.problems));
}

function parse<T>(schema: z.ZodType<T>, bytes: Buffer): T {
  let json: unknown;
  try {
    json = JSON.parse(bytes.toString("utf8"));
  } catch {
    throw notAnEvent("it is not JSON");
  }
  const checked = check(schema, json);
  if (checked.ok) return checked.value;
  throw notAnEvent(describeProblems(checked.problems));
}

function notAnEvent(cause: string): BridleError {
  return new BridleError("bad_input", `What was sent is not a Wyoming event: ${cause}.`);
}
