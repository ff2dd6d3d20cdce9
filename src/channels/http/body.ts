import type { IncomingMessage } from "node:http";
import { BridleError, messageOf } from "../../core/errors.js";

const jsonBytesMax = 64 * 1_024;

/** Past the limit the rest is read and dropped, so that the client gets to see the answer. */
export function readBody(request: IncomingMessage, bytesMax: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= bytesMax) chunks.push(chunk);
      else
        reject(
          new BridleError("too_large", `That is too long: a request may be at most ${bytesMax / 1_024} KB.`),
        );
    });
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", () => reject(new BridleError("bad_input", "The request was cut off.")));
  });
}

/** An empty body reads as `{}`. */
export async function readJson(request: IncomingMessage): Promise<unknown> {
  const body = await readBody(request, jsonBytesMax);
  try {
    return body.length === 0 ? {} : JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(body));
  } catch (error) {
    throw new BridleError("bad_input", `The body is not valid JSON: ${messageOf(error)}`);
  }
}
