/** Keeps other sites' pages from driving the API through the owner's browser. */
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { BridleError } from "../../core/errors.js";
import type { HttpConfig } from "./config.js";

/** Names that the public DNS cannot point at this board. */
const localName = /^[^.]+$|\.(local|localhost|lan|internal|home\.arpa)$/;

export function checkHostAndOrigin({ headers }: IncomingMessage, config: HttpConfig): void {
  const { host = "localhost", origin } = headers;
  const name = host
    .replace(/:\d+$/, "")
    .replace(/^\[(.*)\]$/, "$1")
    .toLowerCase();
  const publicNames = config.hosts.map((known) => known.toLowerCase());
  const listed = [config.host.toLowerCase(), ...publicNames];
  if (!isIP(name) && !localName.test(name) && !listed.includes(name)) {
    throw new BridleError(
      "forbidden",
      `Bridle does not answer to the name ${name.slice(0, 100)}. If it should, add it to http.hosts.`,
    );
  }
  if (origin === undefined) return;
  const from = URL.canParse(origin) ? new URL(origin) : undefined;
  if (from?.host !== host.toLowerCase() && !publicNames.includes(from?.hostname ?? "")) {
    throw new BridleError("forbidden", "Pages from other sites may not use this API.");
  }
}

export function bearerToken({ headers }: IncomingMessage): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(headers.authorization ?? "")?.[1];
}
