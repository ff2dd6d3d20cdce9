/** The child process behind `BenchBoard`: an Uno running in real time, with socat's pty as its USB port. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { NoisyLine, seededRandom } from "./noise.js";
import { Uno } from "./uno.js";

export type Order =
  /** With `resets`, opening the port resets the board, as it does an Uno. */
  | { do: "plug"; path: string; resets: boolean }
  | { do: "unplug" | "reset" | "freeze" | "status" }
  | { do: "noise"; share: number }
  | { do: "volts"; channel: number; volts: number }
  | { do: "input"; pin: number; high: boolean };

export interface Edge {
  pin: number;
  high: boolean;
  /** On the board's own clock, which a busy machine cannot stretch. */
  boardMs: number;
  /** On the machine's monotonic clock. */
  hostMs: number;
}

export interface Status {
  boardMs: number;
  faults: NoisyLine["counts"][];
}

export type News = { edge: Edge } | { status: Status };

const hexPath = process.argv[2] ?? "";
const bootloaderMs = 100;
const bootNoise = Buffer.from(
  "\x00\xf8\x80rl\x00l\x9c\x9e|@\x8cl\xe0\r\nets Jan  8 2013,rst cause:2\r\n@se",
  "latin1",
);
const hostMs = () => Number(process.hrtime.bigint()) / 1e6;
const tell = (news: News) => process.connected && process.send?.(news);

const random = seededRandom(1);
const toBoard = new NoisyLine(random);
const toHost = new NoisyLine(random);
const inputs = new Map<string, (uno: Uno) => void>();
const outbox: number[] = [];
let socat: ChildProcessWithoutNullStreams | undefined;
let pluggedPath = "";
let isOpen = false;
let uno: Uno;
let ranUntilMs: number;

function reset(): void {
  uno = new Uno(hexPath, {
    onByte: (byte) => outbox.push(byte),
    onPin: (pin, high, boardMs) => tell({ edge: { pin, high, boardMs, hostMs: hostMs() } }),
  });
  for (const apply of inputs.values()) apply(uno);
  outbox.push(...bootNoise);
  ranUntilMs = hostMs() + bootloaderMs;
}

function plug(path: string, resets: boolean): void {
  const child = spawn("socat", [
    "-d",
    "-d",
    `PTY,link=${path},raw,echo=0,wait-slave,pty-interval=0.01`,
    "STDIO",
  ]);
  socat = child;
  pluggedPath = path;
  child.stdin.on("error", () => {});
  child.stdout.on("data", (bytes: Buffer) => uno.receive(Uint8Array.from(toBoard.carry(bytes))));
  child.stderr.on("data", (log) => {
    if (socat !== child || !String(log).includes("starting data transfer")) return;
    isOpen = true;
    if (resets) reset();
  });
  // socat ends when the port is closed. The board stays plugged in.
  child.on("exit", () => {
    if (socat !== child) return;
    isOpen = false;
    plug(path, resets);
  });
}

function unplug(): void {
  socat?.kill("SIGKILL");
  socat = undefined;
  isOpen = false;
  rmSync(pluggedPath, { force: true });
}

function step(): void {
  const behindMs = hostMs() - ranUntilMs;
  if (behindMs > 0) {
    const sliceMs = Math.min(behindMs, 1);
    uno.run(sliceMs);
    // On a busy machine the board's clock runs slow, and does not race to catch up.
    ranUntilMs = Math.max(ranUntilMs + sliceMs, hostMs() - 3);
  }
  const bytes = toHost.carry(outbox.splice(0));
  if (isOpen && bytes.length > 0) socat?.stdin.write(Uint8Array.from(bytes));
  if (behindMs > 1) setImmediate(step);
  else setTimeout(step, 1);
}

function hold(name: string, apply: (board: Uno) => void): void {
  inputs.set(name, apply);
  apply(uno);
}

process.on("message", (order: Order) => {
  if (order.do === "plug") plug(order.path, order.resets);
  if (order.do === "unplug") unplug();
  if (order.do === "reset") reset();
  if (order.do === "freeze") ranUntilMs = Number.POSITIVE_INFINITY;
  if (order.do === "noise") toBoard.share = toHost.share = order.share;
  if (order.do === "volts") hold(`A${order.channel}`, (board) => board.setVolts(order.channel, order.volts));
  if (order.do === "input") hold(`D${order.pin}`, (board) => board.setInput(order.pin, order.high));
  tell({ status: { boardMs: uno.nowMs, faults: [toBoard.counts, toHost.counts] } });
});
process.on("disconnect", () => {
  unplug();
  process.exit();
});
reset();
step();
