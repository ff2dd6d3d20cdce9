/** Frames and numbers as they travel on the wire. firmware-bridge/PROTOCOL.md is the specification. */

/** With its @, checksum and newline. An Uno's 64-byte ring buffer holds 63. */
const frameBytesMax = 63;
export const wireNumberMax = 999_999_999;

const at = 0x40;
const star = 0x2a;
const space = 0x20;
const lineFeed = 0x0a;
const carriageReturn = 0x0d;
const checksumBytes = 5;

const crcTable = Uint16Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 8;
  for (let bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? (crc << 1) ^ 0x1021 : crc << 1;
  return crc;
});

/** CRC-16/IBM-3740 of the first `length` bytes, as four hex digits. */
function checksum(bytes: Uint8Array, length: number): string {
  let crc = 0xffff;
  for (let index = 0; index < length; index++) {
    crc = ((crc << 8) ^ (crcTable[(crc >> 8) ^ (bytes[index] ?? 0)] ?? 0)) & 0xffff;
  }
  return crc.toString(16).toUpperCase().padStart(4, "0");
}

export function encodeFrame(body: string): Buffer {
  const bytes = Buffer.from(body);
  return Buffer.from(`@${body}*${checksum(bytes, bytes.length)}\n`);
}

/** Takes any bytes in any pieces, never throws, and holds at most one frame's worth. */
export class FrameReader {
  private readonly text = Buffer.alloc(frameBytesMax - 2);
  private length = 0;
  private inside = false;

  /** The bodies of the sound frames that these bytes complete. */
  push(bytes: Uint8Array): string[] {
    const bodies: string[] = [];
    for (const byte of bytes) {
      if (byte === at) {
        this.inside = true;
        this.length = 0;
      } else if (this.inside && byte >= space && this.length < this.text.length) {
        this.text[this.length++] = byte;
      } else if (this.inside) {
        this.inside = false;
        if ((byte === lineFeed || byte === carriageReturn) && this.isSound()) {
          bodies.push(this.text.toString("utf8", 0, this.length - checksumBytes));
        }
      }
    }
    return bodies;
  }

  private isSound(): boolean {
    const bodyLength = this.length - checksumBytes;
    if (bodyLength < 1 || this.text[bodyLength] !== star) return false;
    return this.text.toString("latin1", bodyLength + 1, this.length) === checksum(this.text, bodyLength);
  }
}

/** Undefined for `?`, which is a failed reading, and for anything malformed. */
export function parseWireNumber(word: string | undefined): number | undefined {
  // Adding 0 turns -0 into 0.
  return word !== undefined && /^-?\d{1,10}(\.\d{1,6})?$/.test(word) ? Number(word) + 0 : undefined;
}
