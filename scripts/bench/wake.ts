/**
 * How often the wake phrase is heard, and how often other speech and noise are taken for it or for a stop.
 * The sound is synthesised, and goes through the listener as fast as it will run.
 *
 *     tsx scripts/bench/wake.ts [--minutes 60] [--tries 20] [--wake "computer,okay greenhouse"] [--voices awb,VOICE.onnx]
 *
 * A voice is one of flite's (Debian's `flite`), or the path of a Piper model. Other talk is by flite and espeak-ng.
 */
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createRuntime } from "../../src/index.js";
import { packagePath } from "../../src/inference/package-root.js";
import { joinSamples, samplesIn } from "../../src/voice/audio/sound.js";
import { Listener } from "../../src/voice/listener.js";
import { isStopPhrase } from "../../src/voice/recognition/recognise.js";
import { createRecogniser } from "../../src/voice/recognition/recogniser.js";
import { machineNoise, withNoise } from "./voice/noise.js";
import { espeakVoice, fliteVoice, loadNamedVoice, prepareVoiceModels, type Voice } from "./voice/voices.js";

const { values } = parseArgs({
  options: {
    minutes: { type: "string", default: "60" },
    tries: { type: "string", default: "20" },
    wake: { type: "string", default: "computer,hey bridle,okay orchard,hello winston" },
    voices: { type: "string", default: "awb,kal16,rms,slt" },
  },
});
const wakePhrases = values.wake.split(",");
const commands = ["", "turn on the fan", "", "how warm is it", "close the vent"];
const devices = { fan: { kind: "fan", name: "Fan" }, vent: { kind: "cover", name: "Vent" } };
const nearMisses = [
  ...[
    "My computer is slow again.",
    "Computers are everywhere.",
    "The commuter train was late.",
    "I left it by the computer.",
  ],
  ...[
    "Okay, Richard.",
    "The orchard needs mowing.",
    "Hello, Kristen.",
    "Hello, winter is here.",
    "Hey, bring that here.",
    "Hey, Bradley!",
  ],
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
const voices = await Promise.all(values.voices.split(",").map(loadNamedVoice));
const talkers = [
  ...["awb", "kal16", "rms", "slt"].map(fliteVoice),
  ...["en-us", "en-gb+f3"].map(espeakVoice),
];
const speak = (among: Voice[], text: string, index: number) => (among[index % among.length] as Voice)(text);
const { parts } = await createRuntime({
  config: { model: "none", links: { bench: { type: "sim" } }, devices },
  storage: "memory",
});
const recogniser = createRecogniser();
let woken: string[] = [];
const findSpeech = recogniser.openStream();
const listener = new Listener({
  ...{ recogniser, silenceMs: 600, pauseMs: 2_000 },
  context: () => ({ ...parts, scene: {}, wakePhrases }),
  on: {
    wake: () => woken.push(""),
    said: ({ text }) => woken.push(text),
    nearlySaid() {},
    hush() {},
    tooLong() {},
    gaveUp() {},
  },
});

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
  for (const frame of await findSpeech(sound)) await listener.push({ ...frame, atMs: 0 });
  return woken;
}

for (const phrase of Number(values.tries) > 0 ? wakePhrases : []) {
  let count = 0;
  for (let index = 0; index < Number(values.tries); index++) {
    const text = [phrase, commands[index % commands.length]].filter(Boolean).join(", ");
    const speech = await speak(voices, `${text}.`, index);
    if ((await wakesIn(scene(speech, index, 2_500))).length === 1) count++;
    else
      console.log(
        `  Missed "${text}" by voice ${1 + (index % voices.length)} ${["in quiet", "by a fan", "by a pump"][index % 3]}`,
      );
  }
  console.log(`"${phrase}": heard in ${count} of ${values.tries} tries`);
}

const minutes = (samples: number) => 5 * Math.floor(samples / samplesIn(5 * 60_000));
let [totalSamples, speechSamples, falseWakes] = [0, 0, 0];
for (let index = 0; totalSamples < samplesIn(Number(values.minutes) * 60_000); index++) {
  const text = (
    index % 16 === 0 ? nearMisses[(index / 16) % nearMisses.length] : talk[index % talk.length]
  ) as string;
  const speech = await speak(talkers, text, Math.floor(index / 3) + Math.floor(index / 16));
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
await recogniser.close();
