import { expect, test } from "vitest";
import { withNoise } from "../../scripts/bench/voice/noise.js";
import { joinSamples, meanSquare } from "../../src/voice/audio/sound.js";
import { denoise } from "../../src/voice/recognition/denoise.js";
import { recognise } from "../../src/voice/recognition/recognise.js";
import { guesses, startBarn } from "./site.js";

const pause = new Float32Array(8_000);
const tone = Float32Array.from({ length: 16_000 }, (_, at) => 0.3 * Math.sin(at / 3));
const clean = joinSamples([pause, tone, pause]);

test("steady noise is turned down by over 5 dB, despite the silence that pads it", () => {
  const noisy = withNoise(clean, "fan", 10);
  const noiseIn = (sound) => meanSquare(clean.map((sample, at) => sound[at] - 0.8 * sample));
  expect(noiseIn(denoise(joinSamples([noisy, pause])))).toBeLessThan(noiseIn(noisy) / 10 ** 0.5);
});

test("sound with next to no noise is left alone", () => {
  for (const sound of [clean, withNoise(clean, "fan", 40), pause, new Float32Array(10).fill(1)])
    expect(denoise(sound)).toBeUndefined();
});

async function heard(quick, careful) {
  const { runtime } = await startBarn();
  const recogniser = {
    transcribe: async (_speech, _names, effort) => (effort === "quick" ? quick : careful),
  };
  const frames = [{ samples: new Float32Array(512), speech: 1 }];
  return recognise(frames, recogniser, { ...runtime.parts, scene: { area: "barn" }, wakePhrases: [] }, true);
}

test.each([
  ["when the sound fits no words well", -2, false],
  ["but not when the sound clearly holds other words", -0.1, true],
])("a whole name overrules the sound %s", async (_when, acoustic, unsure) => {
  const list = [
    { text: "Turn on the lantern", acoustic: acoustic - 7, score: 1 },
    { text: "Turn on the land turn", acoustic, score: acoustic },
  ];
  expect(await heard(list, list)).toMatchObject({ text: "Turn on the lantern", unsure });
});

test("a change that names nothing in full needs both models to have heard it", async () => {
  const [light, lime] = [guesses({ "Turn on the light": -3.5 }), guesses({ "Turn on the lime": -3.5 })];
  expect(await heard(light, light)).toMatchObject({ unsure: false });
  expect(await heard(lime, light)).toMatchObject({ text: "Turn on the light", unsure: true });
});

test("a command that sounds like a question is read back", async () => {
  const list = guesses({ "This sprinkler on": -0.2 });
  expect(await heard(list, list)).toMatchObject({ unsure: true });
});

test("a command that may have lost its don't is read back", async () => {
  const list = guesses({ "Then turn on the sprinkler": -0.2 });
  expect(await heard(list, list)).toMatchObject({ unsure: true });
});
