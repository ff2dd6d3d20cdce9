import { EventEmitter } from "node:events";
import type { Wire } from "../serial/wire.js";

const exceptionBytes = 5;
const writeEchoBytes = 8;
const bufferedBytesMax = 512;

/**
 * Lets modbus-serial talk RTU over a `Wire`, which notices an unplug and may be a TCP gateway. Unlike the
 * library's own port it forgets old bytes at each request, so the rest of one answer cannot pass for the next.
 */
export class RtuPort extends EventEmitter<{ data: [Buffer] }> {
  readonly isOpen = true;
  private awaited: { unit: number; code: number; bytes: number } | undefined;
  private received = Buffer.alloc(0);

  constructor(private readonly wire: Wire) {
    super();
    wire.onData = (bytes) => this.receive(bytes);
  }

  open(done: () => void): void {
    done();
  }

  write(request: Buffer): void {
    const code = request.readUInt8(1);
    const count = request.readUInt16BE(4);
    const readBytes = 5 + (code <= 2 ? Math.ceil(count / 8) : count * 2);
    this.awaited = { unit: request.readUInt8(0), code, bytes: code <= 4 ? readBytes : writeEchoBytes };
    this.received = Buffer.alloc(0);
    this.wire.write(request);
  }

  private receive(bytes: Buffer): void {
    if (!this.awaited) return;
    const { unit, code, bytes: answerBytes } = this.awaited;
    const received = Buffer.concat([this.received, bytes]).subarray(-bufferedBytesMax);
    this.received = received;
    // An RS-485 driver that turns round often leaves a stray byte before the answer.
    const start = received.findIndex(
      (byte, at) => byte === unit && ((received[at + 1] ?? 0) & 0x7f) === code,
    );
    const end = start + (received[start + 1] === code ? answerBytes : exceptionBytes);
    if (start < 0 || received.length < end) return;
    this.awaited = undefined;
    this.emit("data", received.subarray(start, end));
  }
}
