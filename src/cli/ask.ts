import { BridleError } from "../core/errors.js";
import type { TurnResult } from "../pipeline/turn.js";
import type { Client } from "./client.js";
import { withBridle } from "./connect.js";
import { flagOption, printable, readOptions, stringOption } from "./options.js";
import { findTarget } from "./target.js";

const failures = ["error", "timeout", "cancelled"];

export async function askCommand(args: string[]): Promise<number> {
  const options = { json: flagOption, area: stringOption, session: stringOption, model: stringOption };
  const { values, positionals } = readOptions(args, options, Number.POSITIVE_INFINITY);
  if (positionals.length === 0)
    throw new BridleError("bad_input", 'Say what you want, as in: bridle ask "open the vent"');
  const { area, session = "terminal" } = values;
  const ask = (client: Client, text: string) => client.post<TurnResult>("/v1/ask", { text, area, session });
  const print = (result: TurnResult) =>
    console.log(values.json ? JSON.stringify(result) : printable(result.reply));

  return withBridle(await findTarget(values.config, values.model), async (client, own) => {
    let result = await ask(client, positionals.join(" "));
    const model = own?.parts.model;
    // First use: only a sentence that needs the model pays for fetching it.
    if (model?.status().state === "missing" && result.route === "none" && result.stopReason === "error") {
      const problem = await (await import("./prepare-model.js")).prepareModel(model);
      if (problem) console.error(problem);
      else result = await ask(client, positionals.join(" "));
    }
    print(result);
    while (result.asks && !values.json && process.stdin.isTTY) {
      const answer = await readAnswer();
      if (answer === "") break;
      result = await ask(client, answer);
      print(result);
    }
    if (own && result.stopReason === "needs_approval") {
      console.error("An approval lapses when Bridle exits. Start `bridle run`, and ask again.");
    }
    return failures.includes(result.stopReason) ? 1 : 0;
  });
}

async function readAnswer(): Promise<string> {
  const { createInterface } = await import("node:readline");
  const lines = createInterface({ input: process.stdin, output: process.stdout });
  return new Promise<string>((resolve) => {
    lines.once("close", () => resolve("")).question("> ", resolve);
  }).finally(() => lines.close());
}
