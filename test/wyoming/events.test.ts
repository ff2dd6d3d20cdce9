import { PassThrough, Readable } from "node:stream";
import { expect, test } from "vitest";
import { joinSamples, meanSquare, resample } from "../../src/voice/audio/sound.js";
import { createChunkReader } from "../../src/voice/wyoming/audio.js";
import { readEvents, writeEvent } from "../../src/voice/wyoming/events.js";

async function eventsIn(bytes: Buffer, pieceBytes = bytes.length) {
  const pieces = [];
  for (let at = 0; at < bytes.length; at += pieceBytes) pieces.push(bytes.subarray(at, at + pieceBytes));
  const events = [];
  for await (const event of readEvents(Readable.from(pieces))) events.push(event);
  return events;
}

test.each([1, 7, 1_000])("events read alike when they arrive %i bytes at a time", async (pieceBytes) => {
  const wire = new PassThrough();
  writeEvent(wire, "transcript", { text: "开灯\nbitte" });
  writeEvent(wire, "audio-chunk", { rate: 16_000 }, Buffer.from("\n{\n"));
  wire.write('{"type":"ping","data":{"a":1,"b":1},"data_length":7,"payload_length":null}\r\n{"b":2}');
  expect(await eventsIn(wire.read(), pieceBytes)).toEqual([
    { type: "transcript", data: { text: "开灯\nbitte" }, payload: Buffer.alloc(0) },
    { type: "audio-chunk", data: { rate: 16_000 }, payload: Buffer.from("\n{\n") },
    { type: "ping", data: { a: 1, b: 2 }, payload: Buffer.alloc(0) },
  ]);
});

test.each([
  ["POST / HTTP/1.1\r\n", /not JSON/],
  ["null\n", /not a Wyoming event/],
  ['{"type":"x","payload_length":2000000}\n', /payload_length/],
  ['{"type":"x","data_length":-1}\n', /data_length/],
  ['{"type":"x","data_length":2}\n[]', /not a Wyoming event/],
  ["x".repeat(70_000), /over 64 KB/],
])("bad input %# is refused with its cause", async (text, cause) => {
  await expect(eventsIn(Buffer.from(text))).rejects.toThrow(cause);
});

test.each([
  { rate: 16_000, width: 2, channels: 1 },
  { rate: 8_000, width: 2, channels: 1 },
  { rate: 22_050, width: 3, channels: 1 },
  { rate: 44_100, width: 2, channels: 2 },
  { rate: 48_000, width: 4, channels: 6 },
])("sound at %j, in chunks that split its samples, equals the same sound read whole", (format) => {
  const { rate, width, channels } = format;
  const samples = Float32Array.from({ length: rate }, (_, at) => 0.5 * Math.cos((2_765 * at) / rate));
  const bytes = Buffer.alloc(rate * width * channels);
  // Only the last channel has a microphone.
  for (const [at, sample] of samples.entries())
    bytes.writeIntLE(Math.round(sample * 2 ** (8 * width - 1)), ((at + 1) * channels - 1) * width, width);
  const read = createChunkReader();
  const pieces = [];
  for (let at = 0; at < bytes.length; at += 1_001)
    pieces.push(read({ type: "audio-chunk", data: format, payload: bytes.subarray(at, at + 1_001) }));
  const [got, whole] = [joinSamples(pieces), resample({ samples, rateHz: rate }, 16_000)];
  expect(got.length).toBeGreaterThan(15_950);
  expect(meanSquare(got.map((sample, at) => sample - whole[at]))).toBeLessThan(1e-8);
});
