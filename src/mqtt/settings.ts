/** How to reach a broker. Spread `brokerShape` into the strict object of a link, an alert or the uplink. */
import { z } from "zod";
import { duration, listOf, numeric, text } from "../core/schemas.js";

const schemes = ["mqtt:", "mqtts:", "ws:", "wss:"];
const urlHint = "expected a broker's address, such as mqtt://192.168.1.10:1883 or mqtts://broker.example.com";

const brokerUrl = z
  .string({ error: urlHint })
  .trim()
  .transform((url) => (url.includes("://") ? url.replace(/^tcp:/i, "mqtt:") : `mqtt://${url}`))
  .refine((url) => URL.canParse(url) && schemes.includes(new URL(url).protocol) && new URL(url).hostname, {
    error: urlHint,
  });

/** Not trimmed, and YAML may have read it as a number. */
const secretText = z.union([z.string().max(4_096), z.number().transform(String)]);

const protocolVersion = z.preprocess(
  (input) => ({ "3.1.1": 4, "4": 4, "5": 5, "5.0": 5 })[String(input)] ?? input,
  z.literal([4, 5], { error: "expected 3.1.1 or 5" }),
);

export const brokerShape = {
  url: brokerUrl,
  username: text(1_024).optional(),
  password: secretText.optional(),
  /** Paths of PEM files, read at every attempt, so that a renewed certificate needs no restart. */
  ca: text(4_096).optional(),
  cert: text(4_096).optional(),
  key: text(4_096).optional(),
  alpn: listOf(text()).optional(),
  /** 4 is the wire's number for MQTT 3.1.1, the default. */
  protocol_version: protocolVersion.optional(),
  client_id: text(128).optional(),
  /** In milliseconds. A bare number is seconds, as in every other MQTT client. */
  keepalive: z
    .union([numeric(z.number().positive()).transform((seconds) => seconds * 1_000), duration], {
      error: "expected a duration, such as 30s",
    })
    .pipe(z.number().max(65_535_000, "expected at most 18h"))
    .optional(),
};

export const brokerSchema = z.strictObject(brokerShape);
export type BrokerSettings = z.output<typeof brokerSchema>;

/** The address without any password, for messages. */
export function brokerAddress({ url }: BrokerSettings): string {
  const { protocol, host } = new URL(url);
  return `${protocol}//${host}`;
}
