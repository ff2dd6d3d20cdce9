import { renderANSI } from "uqr";
import type { PairingOffer } from "../channels/dashboard/routes.js";
import { BridleError } from "../core/errors.js";
import { clientFor } from "./client.js";
import { readOptions, stringOption } from "./options.js";
import { findTarget } from "./target.js";

export async function pairCommand(args: string[]): Promise<number> {
  const { values, positionals } = readOptions(args, { role: stringOption }, 1);
  const [name] = positionals;
  if (name === undefined)
    throw new BridleError("bad_input", "Name the phone, as in: bridle pair mine --role owner");
  const { instance } = await findTarget(values.config);
  if (!instance) throw new BridleError("not_running", "Bridle is not running. Start it with: bridle run");
  const { role = "viewer" } = values;
  const { url, problem } = await clientFor(instance).post<PairingOffer>("/v1/pairings", { name, role });
  if (process.stdout.isTTY) console.log(renderANSI(url, { border: 2 }));
  console.log(
    `${url}\n${problem ?? "Scan or open it."} It pairs one browser as ${role}, within ten minutes.`,
  );
  return 0;
}
