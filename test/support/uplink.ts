/** For the uplink's rigs and benchmark: certificates, a board to kill, and a network to cut. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const sensorCount = 50;

/** A certificate authority in `folder`, which also signs a broker's certificate for 127.0.0.1. Needs openssl. */
export function createAuthority(folder: string) {
  const ca = join(folder, "ca.pem");
  const make = (name: string, ...extra: string[]) => {
    const [cert, key] = [join(folder, `${name}.pem`), join(folder, `${name}.key`)];
    const keyOptions = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key];
    execFileSync("openssl", ["req", "-x509", ...keyOptions, "-subj", `/CN=${name}`, "-out", cert, ...extra], {
      stdio: "pipe",
    });
    return { ca, cert, key };
  };
  const signing = ["-CA", ca, "-CAkey", make("ca").key, "-addext", "basicConstraints=CA:FALSE"];
  const broker = make("broker", ...signing, "-addext", "subjectAltName=IP:127.0.0.1");
  return {
    broker,
    /** The paths of `ca`, `cert` and `key` for a client of that name. */
    issue: (name: string) => make(name, ...signing),
    mosquittoConfig: [
      ...[`cafile ${ca}`, `certfile ${broker.cert}`, `keyfile ${broker.key}`],
      ...["require_certificate true", "use_identity_as_username true", "allow_anonymous false"],
    ],
  };
}

export function readPems({ ca, cert, key }: Record<"ca" | "cert" | "key", string>) {
  return { ca: readFileSync(ca), cert: readFileSync(cert), key: readFileSync(key) };
}

export function simulatedSensors() {
  const sensors = Array.from({ length: sensorCount }, (_, index) => [
    `sensor_${index}`,
    { kind: "sensor", unit: "Wh", link: "bench" },
  ]);
  return {
    model: "none",
    links: { bench: { type: "sim" } },
    devices: { ...Object.fromEntries(sensors), pump: { kind: "switch", link: "bench" } },
  };
}

/** `unsynced` turns SQLite's syncing off, to show that a rig can fail. */
export async function spawnBoard(config: object, { firstValue = 0.25, unsynced = false } = {}) {
  const script = fileURLToPath(new URL("uplink-board.mjs", import.meta.url));
  const setup = { config: { ...simulatedSensors(), ...config }, firstValue, unsynced, sensors: sensorCount };
  const child = spawn(process.execPath, ["--expose-gc", script, JSON.stringify(setup)], {
    stdio: ["ignore", "pipe", "inherit", "ipc"],
  });
  const waiting = new Map<number, (result: unknown) => void>();
  child.on("message", ({ id, result }: { id: number; result: unknown }) => waiting.get(id)?.(result));
  const board = {
    child,
    firstValue,
    /** How many of its readings it has said are on disk. */
    synced: 0,
    closed: once(child, "close"),
    /** Never settles if the board is killed first. */
    order: <T>(order: string, ...args: unknown[]) =>
      new Promise<T>((resolve) => {
        const id = waiting.size;
        waiting.set(id, resolve as (result: unknown) => void);
        child.send({ id, order, args }, () => {});
      }),
  };
  if (child.stdout)
    createInterface(child.stdout).on("line", (line) => Object.assign(board, { synced: Number(line) }));
  await new Promise((resolve, reject) => {
    waiting.set(0, resolve);
    void board.closed.then(() => reject(new Error("The board ended at its start. Run npm run build.")));
  });
  return board;
}

/** Passes TCP on to a loopback port, until told otherwise. */
export async function startNetwork(toPort: number) {
  const pairs = new Set<[near: Socket, far: Socket]>();
  let isUp = true;
  const server = createServer({ noDelay: true }, (near) => {
    if (!isUp) return void near.destroy();
    const pair: [Socket, Socket] = [near, connect({ port: toPort, host: "127.0.0.1", noDelay: true })];
    pairs.add(pair);
    const end = () => pairs.delete(pair) && pair.map((socket) => socket.destroy());
    for (const socket of pair) socket.on("error", end).on("close", end);
    near.pipe(pair[1]).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const cut = () => {
    isUp = false;
    for (const pair of pairs) pair[0].destroy();
  };
  return {
    port: (server.address() as AddressInfo).port,
    cut,
    /** What is sent still arrives, but no acknowledgement comes back. */
    loseAnswers() {
      for (const [near, far] of pairs) far.unpipe(near).resume();
    },
    /** The other way round: what is sent vanishes. */
    loseMessages() {
      for (const [near, far] of pairs) near.unpipe(far).resume();
    },
    restore() {
      isUp = true;
    },
    stop() {
      cut();
      server.close();
    },
  };
}
