/** The dashboard's own files. They hold no data, so they need no token. */
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { extname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { BridleError } from "../../core/errors.js";
import { packagePath } from "../../inference/package-root.js";

const types: Record<string, string> = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
};
const policy =
  "default-src 'self'; img-src 'self' data:; media-src blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const folder = packagePath("dist/dashboard");
const assets = new Map(
  readdirSync(folder).map((name) => {
    const plain = readFileSync(join(folder, name));
    const type = `${types[extname(name)]}; charset=utf-8`;
    const etag = `W/"${createHash("sha256").update(plain).digest("base64url")}"`;
    return [
      name === "index.html" ? "/" : `/dashboard/${name}`,
      { plain, gzipped: gzipSync(plain), type, etag },
    ];
  }),
);

export function takesGzip({ headers }: IncomingMessage): boolean {
  return /\bgzip\b/.test(String(headers["accept-encoding"]));
}

export function sendAsset(path: string, request: IncomingMessage, response: ServerResponse): void {
  const asset = assets.get(path);
  if (!asset) throw new BridleError("not_found", "There is no such file.");
  const isGzipped = takesGzip(request);
  response.writeHead(request.headers["if-none-match"] === asset.etag ? 304 : 200, {
    "content-type": asset.type,
    "content-security-policy": policy,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
    etag: asset.etag,
    vary: "accept-encoding",
    ...(isGzipped && { "content-encoding": "gzip" }),
  });
  response.end(isGzipped ? asset.gzipped : asset.plain);
}
