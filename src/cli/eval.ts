import { resolve } from "node:path";
import { BridleError } from "../core/errors.js";
import { summaryRows, taskRows } from "../eval/report.js";
import { type CaseResult, runCase } from "../eval/run-case.js";
import { readSuite } from "../eval/suite.js";
import { createActingModel } from "../llm/acting-model.js";
import type { Recogniser } from "../voice/recognition/recogniser.js";
import { flagOption, readOptions, stringOption, table } from "./options.js";
import { prepareModel } from "./prepare-model.js";
import { createProgressBar } from "./progress-bar.js";

export async function evalCommand(args: string[]): Promise<number> {
  const options = {
    homes: stringOption,
    model: stringOption,
    "no-matcher": flagOption,
    audio: flagOption,
    workspace: stringOption,
    talk: stringOption,
    prompts: stringOption,
    json: flagOption,
  };
  const { values, positionals: files } = readOptions(args, options, Number.POSITIVE_INFINITY);
  if (files.length === 0) throw new BridleError("bad_input", "Name a suite, as in: bridle eval cases.jsonl");
  const suites = files.map((file) => readSuite(file, values.homes));
  const { workspace, talk, prompts } = values;
  if (prompts && !talk)
    throw new BridleError("bad_input", "--prompts needs a model to show them to: add --talk.");
  const { model: name = "default" } = values;
  const model =
    name === "none" ? undefined : createActingModel({ model: /\.gguf$/i.test(name) ? resolve(name) : name });
  const recogniser = values.audio ? await openRecogniser() : undefined;
  try {
    const problem = model && (await prepareModel(model));
    if (problem) throw new BridleError("model_unavailable", `${problem} To go without, use --model none.`);
    const results = new Map<string, CaseResult[]>();
    const runs = (prompts?.split(",") ?? [undefined]).flatMap((prompt) =>
      suites.map((suite) => ({ suite, prompt })),
    );
    for (const { suite, prompt } of runs) {
      const group = prompt ? `${suite.name}, ${prompt}` : suite.name;
      const own = results.get(group) ?? [];
      results.set(group, own);
      const models = { main: { use: talk, trusted: true, timeout: "5m" } };
      const agent = {
        workspace,
        talk: talk && { models, temperature: { chat: 0 }, prompt: prompt === "default" ? undefined : prompt },
      };
      for (const testCase of suite.cases) {
        const result = await runCase(testCase, { model, recogniser, agent, matcher: !values["no-matcher"] });
        own.push(result);
        if (values.json) console.log(JSON.stringify({ ...result, prompt }));
      }
    }
    if (!values.json) console.log(table((workspace || talk ? taskRows : summaryRows)(results)));
    return 0;
  } finally {
    await Promise.all([model?.close(), recogniser?.close()]);
  }
}

/** Silero is used if it is here. A clip can do without, so it is not fetched. */
async function openRecogniser(): Promise<Recogniser> {
  const { fetchIfMissing, voiceModels } = await import("../voice/models.js");
  const { createRecogniser } = await import("../voice/recognition/recogniser.js");
  const bar = createProgressBar();
  for (const alias of [voiceModels.quick, voiceModels.careful]) {
    await fetchIfMissing(alias, { onProgress: bar.update }).finally(bar.finish);
  }
  const recogniser = createRecogniser();
  await recogniser.load();
  return recogniser;
}
