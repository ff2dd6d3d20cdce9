import { z } from "zod";
import { secondMs } from "../../core/duration.js";
import { flag, numeric } from "../../core/schemas.js";
import { brokerShape } from "../../mqtt/settings.js";
import { size } from "../config.js";

export const batchBytesMin = 1_000;

/** Per connection, from each service's documentation. */
const aws = { payloadBytes: 128_000, publishesPerSecond: 100, bytesPerSecond: 512 * 1_024 };
const awsKeepaliveMs = { min: 30 * secondMs, max: 1_200 * secondMs };
const thingsBoardPayloadBytes = 64_000;

const shape = z.strictObject({
  ...brokerShape,
  preset: z.enum(["aws", "thingsboard"]).optional(),
  /** Messages a second. */
  rate: z
    .union([z.literal("unlimited").transform(() => Infinity), numeric(z.number().positive())], {
      error: "expected a number of messages a second, or unlimited",
    })
    .default(8),
  window: numeric(z.int().min(1).max(100)).default(10),
  batch_size: size
    .pipe(z.number().min(batchBytesMin, "expected at least 1 kB").max(1e6, "expected at most 1 MB"))
    .default(60_000),
  /** The retained status and the last will. */
  status: flag.optional(),
});

export type UplinkConfig = z.output<typeof shape>;

export const uplinkSchema = shape
  .superRefine((config, context) => {
    for (const [key, isBroken, message] of rulesOf(config)) {
      if (isBroken) context.addIssue({ code: "custom", path: [key], message, input: undefined });
    }
  })
  .transform(withPreset)
  .optional();

type Rule = [key: keyof UplinkConfig, isBroken: boolean, message: string];

function rulesOf(config: UplinkConfig): Rule[] {
  const { preset, url, cert, key, rate, batch_size, keepalive = awsKeepaliveMs.min } = config;
  const isTls = /^(mqtts|wss):/i.test(url);
  const rules: Rule[] = [
    ["url", Boolean(config.ca ?? cert) && !isTls, "ca, cert and key need TLS; begin it with mqtts://"],
    [cert ? "key" : "cert", !cert !== !key, "a client certificate needs both cert and key"],
  ];
  if (preset === "aws") {
    rules.push(
      ["cert", !cert && !key, "AWS IoT Core needs the thing's certificate as cert, and its key"],
      ["batch_size", batch_size > aws.payloadBytes, "AWS IoT Core takes at most 128 kB in a message"],
      [
        "rate",
        rate > aws.publishesPerSecond || rate * batch_size > aws.bytesPerSecond,
        "AWS IoT Core takes at most 100 messages and 512 KiB a second; lower rate or batch_size",
      ],
      [
        "keepalive",
        keepalive < awsKeepaliveMs.min || keepalive > awsKeepaliveMs.max,
        "AWS IoT Core takes 30s to 20m",
      ],
    );
  }
  if (preset === "thingsboard") {
    rules.push(
      ["username", !config.username && !cert, "ThingsBoard needs the device's access token as username"],
      ["batch_size", batch_size > thingsBoardPayloadBytes, "ThingsBoard takes at most 64 kB in a message"],
      ["status", config.status === true, "ThingsBoard has no status topic; it tracks connections itself"],
    );
  }
  return rules;
}

function withPreset(config: UplinkConfig): UplinkConfig {
  if (config.preset === "thingsboard") return { ...config, status: false };
  const needsAlpn = config.preset === "aws" && /^mqtts:\/\/[^/]*:443(\/|$)/i.test(config.url);
  return needsAlpn ? { ...config, alpn: config.alpn ?? ["x-amzn-mqtt-ca"] } : config;
}
