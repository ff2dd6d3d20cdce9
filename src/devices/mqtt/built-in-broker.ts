import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { Aedes } from "aedes";
import { BridleError, messageOf, systemCodeOf } from "../../core/errors.js";
import { sameSecret } from "../../core/secret.js";

const clientsMax = 1_000;

interface BuiltInSettings {
  host: string;
  port: number;
  username?: string;
  password?: string;
}

/** For owners who have no broker. It keeps retained messages in memory only. Gives the function that stops it. */
export async function startBuiltInBroker({ host, port, username, password }: BuiltInSettings) {
  const aedes = await Aedes.createBroker({
    authenticate: (_client, givenName, givenPassword, done) =>
      done(null, !password || (sameSecret(String(givenPassword ?? ""), password) && givenName === username)),
  });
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
