/** The config keys that the serial and Modbus links share. */
import { z } from "zod";
import { duration, numeric, text } from "../../core/schemas.js";

export const wholeNumber = (min: number, max: number) => numeric(z.number().int().min(min).max(max));

/** `range` is the same bounds in words. */
export function durationBetween(minMs: number, maxMs: number, range: string) {
  return duration.refine((ms) => ms >= minMs && ms <= maxMs, `expected a duration from ${range}`);
}

/** Without a default port, a tcp:// address must give one. */
export function wirePath(defaultPort?: number) {
  return text(500).transform((path, context) => {
    if (!path.includes("://")) return path;
    const url = URL.canParse(path) ? new URL(path) : undefined;
    const port = url?.port || defaultPort;
    if (url?.protocol === "tcp:" && url.hostname && port) return `tcp://${url.hostname}:${port}`;
    const message = "expected a serial port such as /dev/ttyUSB0, or tcp://HOST:PORT";
    context.issues.push({ code: "custom", message, input: path });
    return z.NEVER;
  });
}

export function lineShape(defaultBaud: number) {
  return {
    baud: wholeNumber(50, 4_000_000).default(defaultBaud),
    parity: z.enum(["none", "even", "odd"]).default("none"),
    stop_bits: numeric(z.literal([1, 2])).default(1),
  };
}
