/**
 * How often the wake phrase is heard, and how often other speech and noise are taken for it or for a stop.
 * The sound is synthesised, and goes through the listener as fast as it will run.
 *
 *     tsx scripts/bench/wake.ts [--minutes 60] [--tries 20] [--wake "computer,okay greenhouse"]
 */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createRuntime } from "../../src/index.js";
import { packagePath } from "../../src/inference/package-root.js";
import { hearingRateHz, joinSamples, resample, samplesIn } from "../../src/voice/audio/sound.js";
import { readWav } from "../../src/voice/audio/wav.js";
import { createEars } from "../../src/voice/hearing/ears.js";
import { isStopPhrase } from "../../src/voice/hearing/hear.js";
import { Listener } from "../../src/voice/listener.js";
import { pathsOf, voiceModels } from "../../src/voice/models.js";
import { machineNoise, withNoise } from "./voice/noise.js";
import { loadVoice, prepareVoiceModels } from "./voice/voices.js";

const { values } = parseArgs({
  options: {
    minutes: { type: "string", default: "60" },
    tries: { type: "string", default: "20" },
    wake: { type: "string", default: "computer,okay greenhouse,hey bridle" },
  },
});
const wakePhrases = values.wake.split(",");
const commands = ["", "turn on the fan", "", "how warm is it", "close the vent"];
const accents = ["en-us", "en-gb+f3", "en-gb-x-rp", "en-us+f2"];
const nearMisses = [
  ...[
    "My computer is slow again.",
    "Computers are everywhere.",
    "The commuter train was late.",
    "I left it by the computer.",
  ],
  ...["Okay, green tea it is.", "The greenhouse needs paint.", "Hey, bring that here.", "Hey, Bradley!"],
  ...["Don't stop now.", "Wait at the bus stop.", "We can't stop everything for that.", "Compute the total."],
];
const talk = ["talk", "talk-near-miss", "talk-about-devices"]
  .flatMap((name) =>
    readFileSync(packagePath(`models/training/freehand/${name}.tsv`), "utf8")
      .trim()
      .split("\n"),
  )
  .map((line) => line.split("\t")[0] as string)
  .filter(
    (text) => !isStopPhrase(text) && !wakePhrases.some((phrase) => text.toLowerCase().startsWith(phrase)),
  );

await prepareVoiceModels();
const byPiper = await loadVoice(pathsOf(voiceModels.voice));
const { parts } = await createRuntime({ config: { model: "none" }, storage: "memory" });
const ears = createEars();
let woken: string[] = [];
const listener = new Listener({
  ...{ ears, silenceMs: 600, pauseMs: 2_000 },
  setting: () => ({ ...parts, scene: {}, wakePhrases }),
  on: {
    wake: () => woken.push(""),
    said: ({ text }) => woken.push(text),
    nearlySaid() {},
    hush() {},
    tooLong() {},
    gaveUp() {},
  },
});

const byEspeak = (text: string, index: number) =>
  readWav(
    execFileSync("espeak-ng", [
      "--stdout",
      "-s",
      "155",
      "-v",
      accents[index % accents.length] as string,
      "--",
      text,
    ]),
  );

/** A third in quiet, a third with a fan and a third with a pump, 10 dB below the speech. */
function scene(speech: Float32Array, index: number, afterMs: number): Float32Array {
  const sound = joinSamples([new Float32Array(samplesIn(700)), speech, new Float32Array(samplesIn(afterMs))]);
  const machine = ([undefined, "fan", "pump"] as const)[index % 3];
  return machine
    ? withNoise(sound, machine, 10 - 10 * Math.log10(sound.length / speech.length), index)
    : sound;
}

async function wakesIn(sound: Float32Array): Promise<string[]> {
  woken = [];
  for (const frame of await ears.detect(sound, false)) await listener.push(frame);
  return woken;
}

for (const phrase of Number(values.tries) > 0 ? wakePhrases : []) {
  let count = 0;
  for (let index = 0; index < Number(values.tries); index++) {
    const speech = await byPiper([phrase, commands[index % commands.length]].filter(Boolean).join(", "));
    // Played faster or slower, the one voice stands for several.
    const shifted = resample(
      { samples: speech, rateHz: hearingRateHz * (0.8 + 0.1 * (index % 4)) },
      hearingRateHz,
    );
    if ((await wakesIn(scene(shifted, index, 2_500))).length === 1) count++;
  }
  console.log(`"${phrase}": heard in ${count} of ${values.tries} tries`);
}

const minutes = (samples: number) => 5 * Math.floor(samples / samplesIn(5 * 60_000));
let [totalSamples, speechSamples, falseWakes] = [0, 0, 0];
for (let index = 0; totalSamples < samplesIn(Number(values.minutes) * 60_000); index++) {
  const text = (
    index % 16 === 0 ? nearMisses[(index / 16) % nearMisses.length] : talk[index % talk.length]
  ) as string;
  const speech = index % 8 === 0 ? await byPiper(text) : byEspeak(text, index);
  const noise = machineNoise(index % 20 ? "fan" : "pump", index % 10 ? 0 : samplesIn(10_000), index).map(
    (x) => 5 * x,
  );
  const sound = joinSamples([scene(speech, index, 700), noise]);
  totalSamples += sound.length;
  speechSamples += speech.length;
  for (const heard of await wakesIn(sound))
    console.log(`False wake ${++falseWakes}: "${text}" gave "${heard}"`);
  if (minutes(totalSamples) === minutes(totalSamples - sound.length)) continue;
  console.log(
    `${falseWakes} false wakes in ${minutes(totalSamples)} minutes, ${Math.round((100 * speechSamples) / totalSamples)}% of it speech`,
  );
}
await ears.close();
