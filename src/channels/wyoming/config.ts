import { isIP } from "node:net";
import { z } from "zod";
import { listOf, numeric, text } from "../../core/schemas.js";

/** A shorter prefix is more than anyone's own network. */
const prefixBitsMin = 8;

const network = text().transform((written, context) => {
  const [, address = "", prefix] = written.match(/^([^/]+)(?:\/(\d+))?$/) ?? [];
  const family = isIP(address) === 6 ? ("ipv6" as const) : ("ipv4" as const);
  const allBits = family === "ipv6" ? 128 : 32;
  const bits = Number(prefix ?? allBits);
  if (isIP(address) && bits >= prefixBitsMin && bits <= allBits) return { address, bits, family };
  const message = `expected an address such as 192.168.1.20, or a network such as 172.17.0.0/16 with a prefix of at least ${prefixBitsMin}`;
  context.issues.push({ code: "custom", message, input: written });
  return z.NEVER;
});

export const wyomingSchema = z
  .strictObject({
    port: numeric(z.int().min(0).max(65_535)).default(10_500),
    /** Whoever can connect acts with it. */
    role: text().default("operator"),
    /** Who may connect besides this machine. */
    allow: listOf(network).default([]),
    /** The speaker's room, when a request gives none. */
    area: text().optional(),
    /** The room of each satellite or device id that a request may give. */
    areas: z.record(text(), text()).default({}),
  })
  .optional();

export type WyomingConfig = NonNullable<z.output<typeof wyomingSchema>>;

export const wyomingCallerId = "wyoming";
