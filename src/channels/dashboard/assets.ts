/** The dashboard's own files. They hold no data, so they need no token. */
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
  ".svg": "image/svg+xml",
};
const policy =
  "default-src 'self'; img-src 'self' data:; media-src blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const assets = new Map(
  ["src/channels/dashboard/static", "dist/channels/dashboard/client"].map(packagePath).flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => extname(name) in types)
      .map((name) => {
        const plain = readFileSync(join(folder, name));
        const asset = { plain, gzipped: gzipSync(plain), type: `${types[extname(name)]}; charset=utf-8` };
        return [name === "index.html" ? "/" : `/dashboard/${name}`, asset] as const;
      }),
  ),
);

export function sendAsset(path: string, request: IncomingMessage, response: ServerResponse): void {
  const asset = assets.get(path);
  if (!asset) throw new BridleError("not_found", "There is no such file.");
  const takesGzip = /\bgzip\b/.test(String(request.headers["accept-encoding"]));
  response.writeHead(200, {
    "content-type": asset.type,
    "content-security-policy": policy,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
    vary: "accept-encoding",
    ...(takesGzip && { "content-encoding": "gzip" }),
  });
  response.end(takesGzip ? asset.gzipped : asset.plain);
}
