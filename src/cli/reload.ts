import { setTimeout } from "node:timers/promises";
import { instanceIn } from "../channels/http/instance.js";
import { BridleError } from "../core/errors.js";
import type { Alert } from "../observability/alerts.js";
import { clientFor } from "./client.js";
import { readOptions } from "./options.js";
import { badReloadAlert } from "./reloader.js";
import { findTarget } from "./target.js";

const lookAgainMs = 50;
const looksMax = 600;

export async function reloadCommand(args: string[]): Promise<number> {
  const { instance, data } = await findTarget(readOptions(args, {}).values.config);
  if (!instance)
    throw new BridleError("not_running", "Bridle is not running. It reads its config when it starts.");
  const { restarting } = await clientFor(instance).post<{ restarting: boolean }>("/v1/reload");
  if (!restarting) {
    console.log("The config has not changed, so nothing was reloaded.");
    return 0;
  }
  for (let look = 0; look < looksMax; look++) {
    await setTimeout(lookAgainMs);
    const next = instanceIn(data);
    if (!next || next.startId === instance.startId) continue;
    const { alerts } = await clientFor(next).get<{ alerts: Alert[] }>("/v1/status");
    const problem = alerts.find(({ key }) => key === badReloadAlert);
    if (problem) throw new BridleError("bad_config", problem.text);
    console.log("The config has been reloaded.");
    return 0;
  }
  throw new BridleError("not_running", "Bridle has not come back. See its log.");
}
