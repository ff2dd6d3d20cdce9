/** A byte stream to a serial port or a TCP address. */
import { readSync, writeSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { messageOf, systemCodeOf } from "../../core/errors.js";

export interface LineSettings {
  baud: number;
  parity: "none" | "even" | "odd";
  stop_bits: 1 | 2;
}

export interface Wire {
  readonly path: string;
  readonly socket?: Socket;
  /** Resolves with the cause when the wire is lost or closed. */
  readonly closed: Promise<string>;
  /** The bytes are valid only during the call. */
  onData: (bytes: Buffer) => void;
  /** Never queues. False means that no whole message went out. */
  write(bytes: Uint8Array): boolean;
  close(cause: string): void;
}

export function isTcp(path: string): boolean {
  return path.startsWith("tcp://");
}

const connectPatienceMs = 5_000;

export function openTcpWire(path: string, signal: AbortSignal): Promise<Wire> {
  const { hostname, port } = new URL(path);
  const socket = connect({ host: hostname.replace(/^\[|\]$/g, ""), port: Number(port), noDelay: true });
  let cause = `${path} closed the connection.`;
  const close = (why: string) => {
    if (!socket.destroyed) cause = why;
    socket.destroy();
  };
  const abandon = () => close("The link was stopped.");
  signal.addEventListener("abort", abandon);
  socket.setTimeout(connectPatienceMs, () =>
    close(`${path} does not answer. Check the address and the network.`),
  );
  socket.on("error", (error) => {
    cause = `The connection to ${path} failed (${messageOf(error)}). Check the address, and that the far end is on.`;
  });
  const wire: Wire = {
    path,
    socket,
    closed: new Promise((resolve) => socket.on("close", () => resolve(cause))),
    onData: () => {},
    write(bytes) {
      if (!socket.writable || socket.writableLength > 0) return false;
      socket.write(bytes);
      return true;
    },
    close,
  };
  socket.on("data", (bytes) => wire.onData(bytes));
  return new Promise<Wire>((resolve, reject) => {
    socket.once("connect", () => {
      socket.setTimeout(0).setKeepAlive(true, connectPatienceMs);
      resolve(wire);
    });
    void wire.closed.then((why) => reject(new Error(why)));
  }).finally(() => signal.removeEventListener("abort", abandon));
}

/**
 * serialport opens, locks, sets up and polls the port, but the reads and writes are ours. Its own read takes
 * the empty read of an unplugged port for "try again" and spins for ever, and both go through the thread
 * pool, where a slow 1-Wire read or a disk sync can hold up a command.
 */
export async function openSerialWire(path: string, line: LineSettings): Promise<Wire> {
  const { SerialPort } = await import("serialport");
  const port = await SerialPort.binding.open({
    path,
    baudRate: line.baud,
    parity: line.parity,
    stopBits: line.stop_bits,
  });
  if (!("poller" in port) || port.fd === null) {
    await port.close();
    throw new Error("serial ports work on Linux and macOS only");
  }
  const { fd, poller } = port;
  const unplugged = `${path} was unplugged.`;
  const buffer = Buffer.allocUnsafe(4096);
  let settle: (cause: string) => void;

  /** The count of bytes moved, which is 0 when the port is not ready, or is gone and now closed. */
  const transfer = (move: () => number): number => {
    if (!port.isOpen) return 0;
    try {
      const count = move();
      if (count > 0) return count;
    } catch (error) {
      if (systemCodeOf(error) === "EAGAIN" || systemCodeOf(error) === "EINTR") return 0;
    }
    wire.close(unplugged);
    return 0;
  };
  const onReadable = (error: Error | null) => {
    if (error) return wire.close(unplugged);
    const count = transfer(() => readSync(fd, buffer));
    if (port.isOpen) poller.once("readable", onReadable);
    if (count > 0) wire.onData(buffer.subarray(0, count));
  };

  let closing = false;
  const wire: Wire = {
    path,
    closed: new Promise((resolve) => {
      settle = resolve;
    }),
    onData: () => {},
    write: (bytes) => transfer(() => writeSync(fd, bytes)) === bytes.length,
    close(cause) {
      if (closing) return;
      closing = true;
      const done = () => settle(cause);
      port.close().then(done, done);
    },
  };
  poller.once("readable", onReadable);
  return wire;
}
