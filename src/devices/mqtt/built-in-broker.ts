import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { Readable } from "node:stream";
import { Aedes, type PublishPacket } from "aedes";
import { BridleError, messageOf, systemCodeOf } from "../../core/errors.js";
import { sameSecret } from "../../core/secret.js";
import { hasWildcard, matchesFilter } from "../../mqtt/topics.js";

const clientsMax = 1_000;

interface BuiltInSettings {
  host: string;
  port: number;
  username?: string;
  password?: string;
}

/** aedes scans every retained message for each filter, which takes seconds once there are thousands of both. */
function retainedByTopic() {
  const retained = new Map<string, PublishPacket>();
  const matching = (filter: string) =>
    hasWildcard(filter)
      ? [...retained.values()].filter(({ topic }) => matchesFilter(filter, topic))
      : (retained.get(filter) ?? []);
  return {
    async storeRetained(packet: PublishPacket) {
      if (packet.payload.length === 0) retained.delete(packet.topic);
      else retained.set(packet.topic, { ...packet });
    },
    createRetainedStreamCombi: (filters: string[]) => Readable.from(filters.flatMap(matching)),
  };
}

/** For owners who have no broker. It keeps retained messages in memory only. Gives the function that stops it. */
export async function startBuiltInBroker({ host, port, username, password }: BuiltInSettings) {
  const aedes = await Aedes.createBroker({
    authenticate: (_client, givenName, givenPassword, done) =>
      done(null, !password || (sameSecret(String(givenPassword ?? ""), password) && givenName === username)),
  });
  Object.assign(Reflect.get(aedes, "persistence"), retainedByTopic());
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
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
