/** Links that sign one browser in. */
import { networkInterfaces } from "node:os";
import type { Runtime } from "../../harness/runtime.js";
import { httpSection } from "../http/config.js";

const loopback = /^(localhost|127\.|\[::1\])/;

export interface PairingLink {
  url: string;
  /** Set when a phone could not reach that address. */
  problem?: string;
}

/** `origin` is where the asker reaches Bridle. A loopback one is swapped for an address that a phone can use. */
export function pairingLink(runtime: Runtime, origin: string, name: string, role: string): PairingLink {
  const base = new URL(origin);
  const { host } = runtime.config.features.get(httpSection);
  const lan = Object.values(networkInterfaces())
    .flat()
    .find((entry) => entry?.family === "IPv4" && !entry.internal);
  if (loopback.test(base.host) && ["0.0.0.0", "::"].includes(host) && lan) base.hostname = lan.address;
  return {
    url: `${base.origin}/#pair=${runtime.identities.pairings.offer(name, role)}`,
    problem: loopback.test(base.host)
      ? "This link works only on the board itself. For a phone, set http.host to 0.0.0.0."
      : undefined,
  };
}

/** Under a name that is not taken, so that no browser loses its sign-in to it. */
export function ownerLink(runtime: Runtime, origin: string): PairingLink {
  let number = 1;
  while (runtime.identities.pairings.roleOf(`phone:owner-${number}`)) number++;
  return pairingLink(runtime, origin, `owner-${number}`, "owner");
}
