import { once } from "node:events";
import { connect } from "node:net";
import { onTestFinished } from "vitest";
import { readEvents, writeEvent } from "../../src/voice/wyoming/events.js";

/** `from` is another of this machine's loopback addresses. */
export async function connectTo(port: number, from?: string) {
  const socket = connect({ port, host: "127.0.0.1", localAddress: from });
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  const events = readEvents(socket);
  /** Undefined once the server has closed the connection. */
  const next = () =>
    events.next().then(
      ({ value }) => value,
      () => undefined,
    );
  const send = (type: string, data?: object, payload?: Buffer) => writeEvent(socket, type, data, payload);
  const request = (type: string, data?: object) => {
    send(type, data);
    return next();
  };
  return { socket, next, send, request };
}
