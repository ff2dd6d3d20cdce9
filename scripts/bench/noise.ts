/**
 * Spoken commands in quiet, and with a fan or a pump 10 dB below the speech.
 *
 *     tsx scripts/bench/noise.ts [--half held-back|tuning] [--voices awb,kal16,john.onnx] [--folder FOLDER]
 *
 * A voice is one of flite's, or a Piper model with its `.json` beside it. FOLDER keeps the clips for the next run.
 */
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { runCase } from "../../src/eval/run-case.js";
import { readSuite } from "../../src/eval/suite.js";
import { createActingModel } from "../../src/llm/acting-model.js";
import { createRecogniser } from "../../src/voice/recognition/recogniser.js";
import { writeSuites } from "./voice/noise-suite.js";
import { loadNamedVoice, prepareVoiceModels, type Voice } from "./voice/voices.js";

const { values } = parseArgs({
  options: {
    half: { type: "string", default: "held-back" },
    voices: { type: "string", default: "awb,kal16,slt" },
    folder: { type: "string", default: join(tmpdir(), "bridle-noise") },
  },
});

await prepareVoiceModels();
const voices: Record<string, Voice> = {};
for (const name of values.voices.split(",")) voices[basename(name, ".onnx")] = await loadNamedVoice(name);
const paths = await writeSuites(values.folder, values.half === "tuning" ? "tuning" : "held-back", voices);
const [model, recogniser] = [createActingModel({ model: "default" }), createRecogniser()];
try {
  await Promise.all([model.prepare(), recogniser.load()]);
  for (const { name, cases } of paths.map((path) => readSuite(path))) {
    const counts = { commands: 0, right: 0, wrong: 0, ms: 0 };
    for (const testCase of cases) {
      const { pass, wrong, ms, transcript } = await runCase(testCase, { model, recogniser, matcher: true });
      const isCommand = Object.keys(testCase.expect?.changes ?? {}).length > 0;
      if (isCommand) counts.commands++;
      if (isCommand && pass) counts.right++;
      if (wrong) console.log(`  ${testCase.id}: "${testCase.text}" was acted on as "${transcript}"`);
      if (wrong) counts.wrong++;
      counts.ms += ms;
    }
    console.log(
      `${name}: ${counts.right} of ${counts.commands} commands right, ${counts.wrong} wrong actions in ` +
        `${cases.length} clips, ${Math.round(counts.ms / cases.length)} ms a clip`,
    );
  }
} finally {
  await Promise.all([model.close(), recogniser.close()]);
}
