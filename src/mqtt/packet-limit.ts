/** MQTT lets a packet be 256 MB, and both mqtt.js and aedes hold a whole one before they say anything of it. */
import type { Readable } from "node:stream";

const lengthBytesMax = 4;
const nothing: Buffer = Buffer.alloc(0);

/**
 * Cuts packets short as they arrive, ahead of whatever reads the stream. `bytesToKeep` is given each packet's
 * length. A PUBLISH that is cut is still well formed, so it is acknowledged and the connection goes on.
 */
export function limitPackets(stream: Readable, bytesToKeep: (bytes: number) => number): void {
  const push = stream.push.bind(stream);
  let partialHeader = nothing;
  let passing = 0;
  let skipping = 0;
  stream.push = (arrived: Buffer | null) => {
    if (arrived === null) return push(null);
    const chunk = partialHeader.length > 0 ? Buffer.concat([partialHeader, arrived]) : arrived;
    const parts: Buffer[] = [];
    let [from, at] = [0, 0];
    while (at < chunk.length) {
      if (passing > 0) {
        const count = Math.min(passing, chunk.length - at);
        passing -= count;
        at += count;
      } else if (skipping > 0) {
        const count = Math.min(skipping, chunk.length - at);
        parts.push(chunk.subarray(from, at));
        skipping -= count;
        at += count;
        from = at;
      } else {
        const length = readLength(chunk, at + 1);
        if (!length) break;
        passing = Math.min(bytesToKeep(length.bytes), length.bytes);
        skipping = length.bytes - passing;
        if (skipping > 0) {
          parts.push(chunk.subarray(from, at + 1), Buffer.from(lengthDigits(passing)));
          from = length.end;
        }
        at = length.end;
      }
    }
    partialHeader = at < chunk.length ? chunk.subarray(at) : nothing;
    const last = chunk.subarray(from, at);
    return push(parts.length > 0 ? Buffer.concat([...parts, last]) : last);
  };
}

/** Seven bits a byte, lowest first. Undefined if the chunk ends inside it. */
function readLength(chunk: Buffer, start: number): { bytes: number; end: number } | undefined {
  let bytes = 0;
  for (let index = 0; start + index < chunk.length; index++) {
    const digit = chunk.readUInt8(start + index);
    bytes += (digit & 0x7f) << (7 * index);
    if (digit < 0x80 || index === lengthBytesMax - 1) return { bytes, end: start + index + 1 };
  }
  return undefined;
}

function lengthDigits(bytes: number): number[] {
  return bytes < 0x80 ? [bytes] : [(bytes & 0x7f) | 0x80, ...lengthDigits(bytes >> 7)];
}
