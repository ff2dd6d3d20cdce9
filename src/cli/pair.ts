import { styleText } from "node:util";
import { renderUnicodeCompact } from "uqr";
import type { PairingLink } from "../channels/dashboard/pairing.js";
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
  console.log(invitation(await clientFor(instance).post<PairingLink>("/v1/pairings", { name, role }), role));
  return 0;
}

/** The link, under its QR code if there is a terminal to draw it on. */
export function invitation({ url, problem }: PairingLink, role: string): string {
  const qr = process.stdout.isTTY
    ? `${styleText(["bgBlack", "whiteBright"], renderUnicodeCompact(url, { border: 2 }))}\n`
    : "";
  return `${qr}${url}\n${problem ?? "Scan or open it."} It signs one browser in to the dashboard as ${role}, within ten minutes.`;
}
