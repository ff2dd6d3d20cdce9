import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SimulatedClock } from "../../src/core/simulated-clock.js";
import { Bus } from "../../src/devices/modbus/bus.js";
import { fromJson } from "../../src/devices/mqtt/template/json.js";
import { filters } from "../../src/devices/mqtt/template/library.js";
import { stepsPerRenderMax, Template } from "../../src/devices/mqtt/template/template.js";
import { TemplateError } from "../../src/devices/mqtt/template/values.js";
import { encodeFrame, FrameReader } from "../../src/devices/serial/frames.js";
import { parsePlainLine } from "../../src/devices/serial/plain-lines.js";
import { limitPackets } from "../../src/mqtt/packet-limit.js";
import { holds, inPieces, oneOf, salad } from "./holds.js";

const cuts = fc.array(fc.nat(), { maxLength: 6 });
/** Both checksums promise to catch this much. */
const bitFlips = fc.uniqueArray(fc.nat(), { minLength: 1, maxLength: 3 });

function flipped(bytes: Buffer, flips: number[]): Buffer {
  const copy = Buffer.from(bytes);
  for (const bit of new Set(flips.map((flip) => flip % (bytes.length * 8)))) copy[bit >> 3] ^= 1 << (bit & 7);
  return copy;
}

test("a serial frame is read in any pieces, and never as another after up to three flipped bits", () =>
  holds(fc.tuple(fc.stringMatching(/^[a-z0-9 .-]{1,56}$/), cuts, bitFlips), ([body, at, flips]) => {
    const read = (bytes) => {
      const reader = new FrameReader();
      return inPieces(bytes, at).flatMap((piece) => reader.push(piece));
    };
    expect(read(encodeFrame(body))).toEqual([body]);
    expect(read(flipped(encodeFrame(body), flips)).filter((other) => other !== body)).toEqual([]);
  }));

function rtuAnswer(words: number[]): Buffer {
  const bytes = [7, 3, words.length * 2, ...words.flatMap((word) => [word >> 8, word & 0xff])];
  let crc = 0xffff;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >> 1) ^ 0xa001 : crc >> 1;
  }
  return Buffer.from([...bytes, crc & 0xff, crc >> 8]);
}

test("a Modbus RTU answer is read in any pieces, and never after up to three flipped bits", async () => {
  const clock = new SimulatedClock();
  const wire = { closed: new Promise(() => {}), write: () => true, onData: undefined };
  const bus = await Bus.over(wire, { timeout: 100, baud: 9_600 }, clock);
  await holds(
    fc.tuple(fc.array(fc.nat(0xffff), { minLength: 1, maxLength: 32 }), cuts, bitFlips),
    async ([words, at, flips]) => {
      const answered = async (bytes) => {
        const result = bus.read({ unit: 7, table: "holding", address: 0, size: words.length }, "poll");
        for (const piece of inPieces(bytes, at)) wire.onData(piece);
        await clock.advance(1_000);
        return result;
      };
      expect(await answered(rtuAnswer(words))).toEqual({ kind: "done", words });
      expect((await answered(flipped(rtuAnswer(words), flips))).kind).toBe("unanswered");
    },
  );
});

test("a sketch's readings come back as printed, in each usual layout", () => {
  const number = fc.integer({ min: -1e6, max: 1e6 }).map((hundredths) => hundredths / 100);
  const readings = fc.uniqueArray(fc.tuple(oneOf("temp soil level flow ph"), number), {
    minLength: 1,
    selector: ([name]) => name,
  });
  return holds(
    fc.tuple(
      readings,
      fc.constantFrom("=", ":", ": ", " = "),
      fc.constantFrom(", ", ",", ";", "\t", " ", " | "),
    ),
    ([pairs, mark, gap]) => {
      const expected = { readings: pairs.map(([name, value]) => ({ name, value })) };
      expect(parsePlainLine(pairs.map((pair) => pair.join(mark)).join(gap))).toEqual(expected);
      expect(parsePlainLine(JSON.stringify(Object.fromEntries(pairs)))).toEqual(expected);
    },
  );
});

test("MQTT packets pass whole or cut to the limit, in any pieces", () => {
  const packet = (bytes) => {
    const length = bytes < 128 ? [bytes] : [(bytes & 127) | 128, bytes >> 7];
    return Buffer.from([0x30, ...length, ...Array.from({ length: bytes }, (_, index) => index * 7)]);
  };
  return holds(fc.tuple(fc.array(fc.nat(400), { minLength: 1 }), fc.nat(300), cuts), ([sizes, limit, at]) => {
    const stream = new Readable({ read() {} });
    limitPackets(stream, () => limit);
    for (const piece of inPieces(Buffer.concat(sizes.map(packet)), [...at, 1, 2])) stream.push(piece);
    const expected = Buffer.concat(sizes.map((bytes) => packet(Math.min(bytes, limit))));
    expect(stream.read().toString("hex")).toBe(expected.toString("hex"));
  });
});

const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 4 },
    oneOf(
      "value value_json value_json.a value_json.list 0 -3 2.5 99999 1e308 'ab' '%5d' [1,2] {'a':1} none true",
    ),
    fc
      .tuple(tie("expression"), oneOf("+ - * ** / // % ~ < == in and or"), tie("expression"))
      .map((parts) => `(${parts.join(" ")})`),
    fc
      .tuple(
        tie("expression"),
        fc.constantFrom(...filters.keys()),
        fc.option(tie("expression"), { nil: "", freq: 2 }),
      )
      .map(([subject, name, argument]) => `(${subject} | ${name}(${argument}))`),
    fc
      .tuple(tie("expression"), oneOf("[0] [::-1] .split() .zfill(99999) .items()"))
      .map(([subject, tail]) => `(${subject})${tail}`),
  ),
}));

test("a template gives text or a template error, within its steps", () => {
  const value = '{"a": 21.50, "list": [1, "x", null]}';
  const sources = fc.oneof(
    expression.map((one) => `{{ ${one} }}`),
    fc
      .tuple(expression, expression)
      .map(([items, one]) => `{% for value in ${items} %}{{ ${one} }}{% endfor %}`),
    salad("{{ }} {% %} {# #} if else endif for in endfor set = value ( ) [ ] ' | int . -"),
  );
  return holds(
    sources,
    (source) => {
      const allowance = { steps: 1e6 };
      const output = new Template(source).render({ value, value_json: fromJson(value) }, allowance);
      expect(1e6 - allowance.steps).toBeLessThanOrEqual(stepsPerRenderMax);
      if (output instanceof TemplateError) return false;
      expect(output.length).toBeLessThanOrEqual(32 * stepsPerRenderMax);
      return true;
    },
    0.2,
  );
});

test("JSON comes through a template unchanged", () =>
  holds(fc.jsonValue({ maxDepth: 3 }), (data) => {
    const text = JSON.stringify(data);
    const output = new Template("{{ value_json | to_json }}").render({ value_json: fromJson(text) });
    expect(JSON.parse(output)).toEqual(JSON.parse(text));
  }));
