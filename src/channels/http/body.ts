import type { IncomingMessage, ServerResponse } from "node:http";
import { BridleError, messageOf } from "../../core/errors.js";
import { formatSize, kilobyte, megabyte } from "../../core/size.js";

const jsonBytesMax = 64 * kilobyte;
const jsonDepthMax = 32;
/** For all bodies that are larger than a JSON one may be, from their first byte until they are answered. */
const largeBytesMax = 48 * megabyte;
let largeBytes = 0;

/** After a refusal the rest is read and dropped, so that the client gets to see the answer. */
export function readBody(
  request: IncomingMessage,
  response: ServerResponse,
  bytesMax: number,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    let held = 0;
    const refuse = (error: BridleError) => {
      request.off("data", take).resume();
      chunks.length = 0;
      reject(error);
    };
    const tooLarge = () =>
      refuse(
        new BridleError("too_large", `That is too long: a request may be at most ${formatSize(bytesMax)}.`),
      );
    const release = () => {
      largeBytes -= held;
    };
    const take = (chunk: Buffer) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > bytesMax) return tooLarge();
      if (bytes <= jsonBytesMax || response.destroyed) return;
      if (held === 0) response.once("close", release);
      largeBytes += bytes - held;
      held = bytes;
      if (largeBytes > largeBytesMax)
        refuse(new BridleError("busy", "I am busy with other uploads. Try again in a moment."));
    };
    request.on("data", take);
    request.on("end", () => resolve(Buffer.concat(chunks.splice(0))));
    request.on("error", () => reject(new BridleError("bad_input", "The request was cut off.")));
    if (Number(request.headers["content-length"]) > bytesMax) tooLarge();
  });
}

/** An empty body reads as `{}`. */
export async function readJson(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
  const body = await readBody(request, response, jsonBytesMax);
  let data: unknown;
  try {
    data = body.length === 0 ? {} : JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(body));
  } catch (error) {
    throw new BridleError("bad_input", `The body is not valid JSON: ${messageOf(error)}`);
  }
  if (!isDeeperThan(data, jsonDepthMax)) return data;
  throw new BridleError("bad_input", `The body is nested more than ${jsonDepthMax} deep.`);
}

function isDeeperThan(data: unknown, levels: number): boolean {
  return (
    data instanceof Object &&
    (levels === 0 || Object.values(data).some((item) => isDeeperThan(item, levels - 1)))
  );
}
