import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { Aedes } from "aedes";
import { BridleError, messageOf, systemCodeOf } from "../../core/errors.js";
import { sameSecret } from "../../core/secret.js";
import { kilobyte, megabyte } from "../../core/size.js";
import { limitPackets } from "../../mqtt/packet-limit.js";
import { boundMemory } from "./broker-memory.js";
import { type clientPace, pacer } from "./broker-pace.js";
import type { Troubles } from "./troubles.js";

const clientsMax = 1_000;
/** For one connection. Bridle's own takes several for each device. */
const subscriptionsMax = 200_000;
/** Zigbee2MQTT's list of devices and a camera's picture are the largest that homes send. */
const packetBytesMax = 8 * megabyte;
/** The first packet is the CONNECT, which comes before any password is checked. */
const firstPacketBytesMax = 16 * kilobyte;
/** A subscriber that has stopped reading holds up every message, commands included, until it is dropped. */
const drainTimeoutMs = 3_000;

interface BuiltInSettings {
  host: string;
  port: number;
  username?: string;
  password?: string;
  pace?: typeof clientPace;
}

/** For owners who have no broker. It keeps retained messages in memory only. Gives the function that stops it. */
export async function startBuiltInBroker(
  { host, port, username, password, pace }: BuiltInSettings,
  troubles: Pick<Troubles, "dropped">,
  onSubscribed: (filter: string) => void = () => {},
) {
  const wait = pacer(pace);
  const subscribed = new WeakMap<object, number>();
  const aedes: Aedes = await Aedes.createBroker({
    drainTimeout: drainTimeoutMs,
    async authorizePublish(client, { topic, payload }, done) {
      await wait(client ?? aedes, payload.length);
      done(topic.startsWith("$SYS/") ? new Error("$SYS is reserved") : null);
    },
    async authorizeSubscribe(client, subscription, done) {
      await wait(client);
      const count = (subscribed.get(client) ?? 0) + 1;
      subscribed.set(client, count);
      if (count > subscriptionsMax) troubles.dropped("over_limit", subscription.topic);
      done(null, count > subscriptionsMax ? null : subscription);
    },
    authenticate: (_client, givenName, givenPassword, done) =>
      done(null, !password || (sameSecret(String(givenPassword ?? ""), password) && givenName === username)),
  });
  boundMemory(aedes, (topic, count) => troubles.dropped("over_limit", topic, count));
  aedes.on("subscribe", (subscriptions) => {
    for (const { topic } of subscriptions) onSubscribed(topic);
  });
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
    let bytesMax = firstPacketBytesMax;
    limitPackets(socket, (bytes) => {
      if (bytes > bytesMax && !socket.destroyed) {
        troubles.dropped("oversized", `from ${socket.remoteAddress}`);
        // Closing the connection is the only refusal that MQTT 3.1.1 has.
        socket.destroy();
      }
      bytesMax = packetBytesMax;
      return bytes;
    });
    aedes.handle(socket);
  });
  server.maxConnections = clientsMax;
  const stop = async () => {
    server.close();
    await new Promise<void>((resolve) => aedes.close(resolve));
    for (const socket of sockets) socket.destroy();
  };
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    await stop();
    const cause =
      systemCodeOf(error) === "EADDRINUSE"
        ? "the port is taken. If a broker already runs there, give its url in place of broker"
        : messageOf(error);
    throw new BridleError("bad_config", `The built-in broker cannot listen on ${host}:${port}: ${cause}.`);
  }
  // A failed accept, as when file handles run out, must not end the process.
  server.on("error", () => {});
  return stop;
}
