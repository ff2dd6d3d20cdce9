import { Transform } from "node:stream";
import { kilobyte } from "../core/size.js";

/** Longer than any turn may be, so a line that is cut here is refused and never half obeyed. */
const lineBytesMax = 256 * kilobyte;

/** Drops the rest of an overlong line, which readline would gather without end. */
export function withBoundedLines(input: NodeJS.ReadableStream): Transform {
  let lineBytes = 0;
  // A read is shorter than the limit, so only the line that it continues can be too long.
  const bounded = (chunk: Buffer) => {
    const text = chunk.toString("latin1").replaceAll("\r", "\n");
    const end = text.includes("\n") ? text.indexOf("\n") : text.length;
    const kept = Math.min(Math.max(lineBytesMax - lineBytes, 0), end);
    lineBytes = end === text.length ? lineBytes + end : text.length - text.lastIndexOf("\n") - 1;
    return Buffer.concat([chunk.subarray(0, kept), chunk.subarray(end)]);
  };
  return input.pipe(new Transform({ transform: (chunk, _encoding, done) => done(null, bounded(chunk)) }));
}
