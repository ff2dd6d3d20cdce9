import { oneTimeKeys } from "../automation/config.js";
import type { AutomationView } from "../automation/views.js";
import { BridleError } from "../core/errors.js";
import { suggest } from "../core/problems.js";
import { clientFor } from "./client.js";
import { flagOption, printable, readOptions, table } from "./options.js";
import { findTarget, type Target } from "./target.js";

const verbs = ["list", "export"];

export async function automationsCommand(args: string[]): Promise<number> {
  const { values, positionals } = readOptions(args, { json: flagOption }, 1);
  const [verb = "list"] = positionals;
  if (!verbs.includes(verb))
    throw new BridleError("bad_input", `"${verb}" is not known here; ${suggest(verb, verbs)}`);
  const views = await viewsOf(await findTarget(values.config));
  if (verb === "export") console.log(await exported(views, values.json));
  else if (values.json) console.log(JSON.stringify(views));
  else {
    const rows = views.map(({ id, paused, next, description }) => [
      id,
      paused && !next ? "paused" : (next ?? "-"),
      description,
    ]);
    console.log(rows.length > 0 ? table([["ID", "NEXT", "WHAT"], ...rows]) : "No automation is set up.");
  }
  return 0;
}

async function exported(views: AutomationView[], asJson = false): Promise<string> {
  const { Document, visit } = (await import("yaml")).default;
  // What happens once counts from the moment it was asked for, which a file cannot say.
  const lasting = views.filter(
    ({ origin, definition }) => origin !== "config" && !oneTimeKeys.some((key) => definition[key]),
  );
  const automations = Object.fromEntries(
    lasting.map(({ id, definition, paused }) => [id, { ...definition, paused: paused || undefined }]),
  );
  for (const { id, pausedUntil } of lasting) {
    if (pausedUntil)
      console.error(
        `${id} is paused until ${pausedUntil}. In the config it stays paused until it is resumed.`,
      );
  }
  const document = new Document({ automations });
  visit(document, {
    Scalar(_key, scalar) {
      if (String(scalar.value).includes("${")) scalar.type = "QUOTE_DOUBLE";
    },
  });
  const text = asJson ? JSON.stringify({ automations }) : document.toString({ lineWidth: 0 }).trimEnd();
  // The config fills in variables, and marks them with two private characters. Escaped, a name stays as it was said.
  return printable(text.replace(/[\uE000\uE001]/g, " ").replaceAll("${", () => "$\\u007B"));
}

/** With nothing running, it reads the data without starting anything: a listing must not set off a schedule. */
async function viewsOf({ instance, config }: Target): Promise<AutomationView[]> {
  if (instance) return clientFor(instance).get("/v1/automations");
  const { runtimeFrom } = await import("../create-runtime.js");
  const { automationFeature } = await import("../harness/automation-feature.js");
  const { viewOf } = await import("../automation/views.js");
  const runtime = await runtimeFrom(await config(), {});
  try {
    const automations = runtime.feature(automationFeature)?.automations;
    return automations?.engine.table.all().map((automation) => viewOf(automation, automations)) ?? [];
  } finally {
    await runtime.stop();
  }
}
