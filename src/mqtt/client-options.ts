import type { IClientOptions } from "mqtt";
import { megabyte } from "../core/size.js";
import { readTextFile } from "../core/text-file.js";
import type { BrokerSettings } from "./settings.js";

const pemBytesMax = megabyte;
const connectTimeoutMs = 10_000;
const keepaliveDefaultMs = 30_000;

export interface Identity {
  /** Makes `ca`, `cert` and `key` absolute. */
  resolvePath?(path: string): string;
  /** Used when the settings give none. Otherwise a random one, kept across reconnects. */
  clientId?: string;
  will?: { topic: string; payload: string; retain?: boolean };
}

/** For one attempt, with all of mqtt.js's own queueing and reconnecting off. Throws if the TLS files cannot be used. */
export function clientOptions(settings: BrokerSettings, parts: Identity): IClientOptions {
  const read = (path?: string) => {
    if (!path) return undefined;
    const pem = readTextFile(parts.resolvePath?.(path) ?? path, pemBytesMax);
    // Node would take an empty `ca` for none, and trust every public authority.
    if (pem === "") throw new Error(`${path} is empty`);
    return pem;
  };
  const [ca, cert, key] = [settings.ca, settings.cert, settings.key].map(read);
  if ((ca || cert || key) && !/^(mqtts|wss):/i.test(settings.url)) {
    throw new Error("ca, cert and key need TLS. Begin url with mqtts://");
  }
  if (!cert !== !key) throw new Error("a client certificate needs both cert and key");
  return {
    ca,
    cert,
    key,
    username: settings.username,
    password: settings.password,
    ALPNProtocols: settings.alpn,
    protocolVersion: settings.protocol_version ?? 4,
    clientId: parts.clientId,
    keepalive: Math.ceil((settings.keepalive ?? keepaliveDefaultMs) / 1_000),
    will: parts.will && { ...parts.will, qos: 1 },
    connectTimeout: connectTimeoutMs,
    clean: true,
    reconnectPeriod: 0,
    resubscribe: false,
    queueQoSZero: false,
    // The cache is 65,536 buffers, made at the first write.
    writeCache: false,
    log() {},
  };
}
