/**
 * Hearing beside faster-whisper's tiny model, then the delays, CPU and memory of the whole loop.
 *
 *     tsx scripts/bench/voice.ts [--suite cases.jsonl] [--python PYTHON] [--whisper tiny|FOLDER] [--threads 1] [--only peer|loop]
 *
 * Without a suite the clips are synthesised. PYTHON must have faster-whisper; the loop needs PulseAudio.
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { measureLoop } from "./voice/loop.js";
import { clipsOf, compareTranscription } from "./voice/transcription.js";
import { loadPerson, prepareVoiceModels } from "./voice/voices.js";

const { values } = parseArgs({
  options: {
    suite: { type: "string" },
    python: { type: "string", default: "python3" },
    whisper: { type: "string", default: "tiny" },
    threads: { type: "string", default: "1" },
    only: { type: "string" },
  },
});
const threads = Number(values.threads);
const devices = {
  skylight: { kind: "cover", name: "Skylight" },
  lantern: { kind: "light", name: "Hay Loft Lantern", features: ["on", "brightness"] },
  sprinkler: { kind: "switch", name: "Sprinkler" },
};
const config = { links: { bench: { type: "sim" } }, devices };
const commands = [
  "open the skylight halfway",
  "turn on the hay loft lantern",
  "run the sprinkler for two minutes",
  "close the skylight",
  "turn off the sprinkler",
  "set the hay loft lantern to thirty percent",
  "turn off the hay loft lantern",
];

await prepareVoiceModels();
const person = await loadPerson();
const folder = mkdtempSync(join(tmpdir(), "bridle-bench-"));
try {
  if (values.only !== "loop") {
    const clips = values.suite
      ? clipsOf(values.suite)
      : await Promise.all(commands.map(async (text) => ({ text, config, samples: await person(text) })));
    await compareTranscription(clips, { ...values, threads, folder });
  }
  if (values.only !== "peer") {
    await measureLoop(
      config,
      await Promise.all(commands.map((text) => person(`Computer, ${text}.`))),
      await person(`${commands.join(", and ")}, ${commands.join(", and ")}.`),
      folder,
      threads,
    );
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
