/** Real brokers on free loopback ports, and a client that plays the devices. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { Aedes, type AedesOptions } from "aedes";
import { connectAsync, type IClientOptions } from "mqtt";

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** aedes, in this process. Pass the `port` of a stopped one to bring it back, without its retained messages. */
export async function startBroker({ port = 0, ...options }: AedesOptions & { port?: number } = {}) {
  const aedes = await Aedes.createBroker(options);
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
    aedes.handle(socket);
  }).listen(port, "127.0.0.1");
  await once(server, "listening");
  const bound = (server.address() as AddressInfo).port;
  const dropClients = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    aedes,
    sockets,
    port: bound,
    url: `mqtt://127.0.0.1:${bound}`,
    dropClients,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      dropClients();
      await new Promise<void>((resolve) => aedes.close(resolve));
      await closed;
    },
  };
}

/**
 * Debian's mosquitto. `config` lines follow the listener's, so they can add TLS, passwords or a bridge, and
 * may be a function of the broker's own folder. `kill` and `start` make an outage; `stop` also cleans up.
 */
export async function startMosquitto(
  options: { port?: number; config?: string[] | ((folder: string) => string[]) } = {},
) {
  const port = options.port ?? (await freePort());
  const folder = mkdtempSync(join(tmpdir(), "bridle-mosquitto-"));
  chmodSync(folder, 0o755);
  const extra = typeof options.config === "function" ? options.config(folder) : (options.config ?? []);
  const lines = [`user ${userInfo().username}`, "log_dest stderr", `listener ${port} 127.0.0.1`, ...extra];
  if (!extra.some((line) => line.startsWith("allow_anonymous"))) lines.push("allow_anonymous true");
  const file = join(folder, "mosquitto.conf");
  writeFileSync(file, `${lines.join("\n")}\n`);
  let child: ReturnType<typeof spawn> | undefined;
  let log = "";

  const start = () =>
    new Promise<void>((resolve, reject) => {
      log = "";
      const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
      child = spawn("mosquitto", ["-c", file], { env, stdio: ["ignore", "ignore", "pipe"] });
      child.stderr?.on("data", (chunk) => {
        log = (log + chunk).slice(-20_000);
        if (/mosquitto version \S+ running/.test(log)) resolve();
      });
      child.on("error", (error) => reject(new Error(`Install Debian's mosquitto (${error.message}).`)));
      child.on("close", () => reject(new Error(`Mosquitto ended:\n${log}`)));
    });
  const kill = async (signal: NodeJS.Signals = "SIGKILL") => {
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    child.kill(signal);
    await once(child, "exit");
  };

  await start();
  return {
    port,
    folder,
    url: `mqtt://127.0.0.1:${port}`,
    pid: () => child?.pid,
    log: () => log,
    start,
    kill,
    async stop() {
      await kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export interface Heard {
  topic: string;
  payload: string;
  retained: boolean;
}

/** A plain client that keeps what it hears on `filters`. It does not reconnect. */
export async function connectPeer(url: string, filters: string[] = [], options: IClientOptions = {}) {
  const client = await connectAsync(url, { reconnectPeriod: 0, ...options });
  (client.stream as Socket).setNoDelay(true);
  const heard: Heard[] = [];
  client.on("error", () => {});
  client.on("message", (topic, payload, { retain }) =>
    heard.push({ topic, payload: payload.toString(), retained: retain }),
  );
  if (filters.length > 0) await client.subscribeAsync(filters, { qos: 1 });
  return {
    client,
    heard,
    payloads: (topic: string) => heard.filter((one) => one.topic === topic).map((one) => one.payload),
    /** Objects go as JSON. */
    async publish(topic: string, payload: string | object, retain = false) {
      const body =
        typeof payload === "string" || Buffer.isBuffer(payload) ? payload : JSON.stringify(payload);
      await client.publishAsync(topic, body, { qos: 1, retain });
    },
    stop: () => client.endAsync(true),
  };
}
