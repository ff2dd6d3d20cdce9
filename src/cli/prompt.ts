import { libraryOwner } from "../core/caller.js";
import { BridleError } from "../core/errors.js";
import { suggest } from "../core/problems.js";
import { runtimeFrom } from "../create-runtime.js";
import { talkFeature, workspaceFeature } from "../harness/agent-features.js";
import { promptModes } from "../pipeline/prompt/modules.js";
import { flagOption, printable, readOptions, stringOption, table } from "./options.js";
import { findTarget } from "./target.js";

/** Its runtime is never started, so it reaches no device and no model. */
export async function promptCommand(args: string[]): Promise<number> {
  const { values } = readOptions(args, { mode: stringOption, json: flagOption });
  const mode = promptModes.find((each) => each === (values.mode ?? "full"));
  if (!mode) throw new BridleError("bad_input", `--mode: ${suggest(values.mode ?? "", [...promptModes])}`);
  const config = await (await findTarget(values.config)).config();
  const notices: string[] = [];
  if (!config.features.get(talkFeature)) {
    notices.push("No talking model is set under talk in the config. One would be shown this.");
    config.features.set(talkFeature, "absent.gguf");
  }
  const runtime = await runtimeFrom(config, { storage: "memory" });
  try {
    const prompt = runtime.feature(talkFeature)?.agent.prompt(libraryOwner, mode);
    const { version, modules = [] } = prompt ?? {};
    const tokens = modules.reduce((sum, module) => sum + module.tokens, 0);
    for (const notice of [...notices, ...(runtime.feature(workspaceFeature)?.problems ?? [])])
      console.error(printable(notice));
    const rows = modules.map((module) => [
      module.name,
      String(module.tokens),
      module.volatile ? "each turn" : "stable",
    ]);
    const costs = table([
      ["MODULE", "TOKENS", "CHANGES"],
      ...rows,
      [`all (${version}, ${mode})`, String(tokens), ""],
    ]);
    const shown = `${modules.map(({ text }) => text).join("\n")}\n\n${costs}`;
    console.log(
      runtime.parts.redact(
        values.json ? JSON.stringify({ version, mode, tokens, modules }) : printable(shown),
      ),
    );
    return 0;
  } finally {
    await runtime.stop();
  }
}
