import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { seededRandom } from "../../scripts/firmware/noise.js";
import { encodeFrame, FrameReader, parseWireNumber } from "../../src/devices/serial/frames.js";
import { vectors } from "./vectors.js";

const fuzzRuns = Number(process.env.BRIDLE_FUZZ_RUNS ?? 20_000);

test.each(vectors)("$line", ({ kind, columns }) => {
  const [first, second, third] = columns.map(String);
  if (kind === "frame") {
    expect(encodeFrame(first)).toEqual(columns[1]);
    expect(new FrameReader().push(columns[1])).toEqual([first]);
  } else if (kind === "read") {
    const reader = new FrameReader();
    expect([...columns[0]].flatMap((byte) => reader.push(Uint8Array.of(byte)))).toEqual(
      columns.slice(1).map(String),
    );
  } else if (kind === "malformed") {
    expect(parseWireNumber(first)).toBeUndefined();
  } else {
    const value = Number(third) / 10 ** Number(second);
    expect(parseWireNumber(first)).toBe(value);
    if (kind === "number") expect(value.toFixed(Number(second))).toBe(first);
  }
});

test("every frame shown in the protocol's description is sound", () => {
  const text = readFileSync(new URL("../../firmware-bridge/PROTOCOL.md", import.meta.url), "utf8");
  const frames = [...text.matchAll(/@([a-z][^*`\n]*)\*[\dA-F]{4}/g)];
  expect(frames.length).toBeGreaterThan(10);
  for (const [frame, body] of frames) expect(`${frame}\n`).toBe(String(encodeFrame(body)));
});

test("no damage to one byte of a frame gets through", () => {
  const frame = encodeFrame("set 48291377 12 pump 1 5000");
  const accepted = [];
  for (let at = 0; at < frame.length - 1; at++) {
    for (let byte = 0; byte < 256; byte++) {
      if (byte !== frame[at]) accepted.push(...new FrameReader().push(frame.with(at, byte)));
    }
  }
  expect(accepted).toEqual([]);
});

test("after any bytes, in any pieces, the next sound frame is read", () => {
  const random = seededRandom(1);
  const below = (limit: number) => Math.floor(random() * limit);
  const alphabet = Buffer.from("@@**\n\r 0123456789ABCDEFisok\0\xff", "latin1");
  const reader = new FrameReader();
  for (let run = 0; run < fuzzRuns; run++) {
    const junk = Uint8Array.from({ length: below(100) }, () =>
      below(2) ? below(256) : alphabet[below(alphabet.length)],
    );
    const bytes = Buffer.concat([junk, encodeFrame(`is probe ${run}`)]);
    const cut = below(bytes.length);
    const bodies = [...reader.push(bytes.subarray(0, cut)), ...reader.push(bytes.subarray(cut))];
    if (bodies.join() !== `is probe ${run}`) expect.fail(`${bytes.toString("hex")} gave ${bodies}`);
  }
});
