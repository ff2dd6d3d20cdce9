import { describe, expect, test } from "vitest";
import { meanSquare } from "../../src/voice/audio/sound.js";
import { readWav, writeWav } from "../../src/voice/audio/wav.js";
import { clausesOf, speakable } from "../../src/voice/synthesis/speakable.js";

const sine = (pitchHz: number, rateHz: number) =>
  Float32Array.from(
    { length: rateHz / 2 },
    (_, index) => 0.5 * Math.sin((2 * Math.PI * pitchHz * index) / rateHz),
  );

/** The tone is in the last channel only. */
function wavOf({ rateHz = 16_000, bits = 16, channels = 1, float = false, pitchHz = 440 }) {
  const bytes = bits / 8;
  const data = Buffer.alloc((rateHz / 2) * channels * bytes, bits === 8 ? 128 : 0);
  sine(pitchHz, rateHz).forEach((sample, index) => {
    const at = ((index + 1) * channels - 1) * bytes;
    if (float) data.writeFloatLE(sample, at);
    else if (bits === 8) data.writeUInt8(Math.round(128 + 127 * sample), at);
    else data.writeIntLE(Math.round(sample * 2 ** (bits - 1)), at, bytes);
  });
  const header = writeWav({ samples: new Float32Array(), rateHz });
  header.writeUInt32LE(36 + data.length, 4);
  header.writeUInt16LE(float ? 3 : 1, 20);
  header.writeUInt16LE(channels, 22);
  header.writeUInt16LE(channels * bytes, 32);
  header.writeUInt16LE(bits, 34);
  header.writeUInt32LE(data.length, 40);
  return Buffer.concat([header, data]);
}

describe("a WAV file", () => {
  test.each([
    { rateHz: 8_000, bits: 8 },
    { rateHz: 44_100, channels: 2 },
    { rateHz: 48_000, bits: 24, channels: 6 },
    { rateHz: 96_000, bits: 32 },
    { rateHz: 22_050, bits: 32, float: true },
  ])("of %j gives the same sound", (format) => {
    const [read, wanted] = [readWav(wavOf(format)), sine(440, 16_000)];
    expect(read).toHaveLength(wanted.length);
    expect(meanSquare(read.map((sample, index) => sample - wanted[index]))).toBeLessThan(1e-4);
  });

  test("loses what is too high for the model, and does not fold it down", () => {
    expect(meanSquare(readWav(wavOf({ rateHz: 48_000, pitchHz: 12_000 })))).toBeLessThan(1e-4);
  });

  test("from a pipe, with no known length, is read to its end", () => {
    const wav = wavOf({});
    wav.writeUInt32LE(0x8000_0024, 4);
    wav.writeUInt32LE(0x8000_0000, 40);
    expect(readWav(wav)).toHaveLength(8_000);
  });

  test.each([
    [/empty/, Buffer.alloc(0)],
    [/not a WAV file/, Buffer.from("ID3 and then an MP3")],
    [/no sound/, writeWav({ samples: new Float32Array(), rateHz: 16_000 })],
    [/cut short/, wavOf({}).subarray(0, 5_000)],
    [/rate is 10 Hz/, writeWav({ samples: new Float32Array(20), rateHz: 10 })],
    [/samples are damaged/, wavOf({ bits: 32, float: true }).fill(0xff, 44, 48)],
    [/at most 30 seconds/, writeWav({ samples: new Float32Array(31 * 8_000), rateHz: 8_000 })],
  ])("is refused as %s", (cause, wav) => {
    expect(() => readWav(wav)).toThrow(cause);
  });
});

test.each([
  ["The cellar is at -2.5 °C.", "The cellar is at minus 2.5 degrees."],
  ["Flow is 1 L/min, and 12 L/h at night.", "Flow is 1 litre per minute, and 12 litres per hour at night."],
  ["It used 3 kWh at 230 V, 40% more.", "It used 3 kilowatt hours at 230 volts, 40 percent more."],
  ["pH is 7.2 and CO2 800 ppm.", "P H is 7.2 and CO2 800 parts per million."],
  ["At 06:05 and 18:00, if level > 10.", "At 6 oh 5 and 18 o'clock, if level above 10."],
  ["The range is 10-30, with 2 lamps.", "The range is 10 to 30, with 2 lamps."],
  ["It waits for another channel: bridle approve ok-3f9a1c0b52e7", "It waits for another channel."],
])("%j is said as %j", (text, said) => {
  expect(speakable(text)).toBe(said);
});

test("a reply is spoken by the sentence, and a long one keeps its closing question", () => {
  expect(clausesOf("It is 21.5 now. Go ahead?")).toEqual(["It is 21.5 now.", "Go ahead?"]);
  const clauses = clausesOf(`${"The lantern is on. ".repeat(200)}Go ahead? Say yes or no.`);
  expect(clauses.length).toBeLessThan(50);
  expect(clauses.slice(-2)).toEqual(["Go ahead?", "Say yes or no."]);
});
