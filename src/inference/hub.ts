/** Model files that are named by their place on the Hugging Face hub: `hf:OWNER/REPO/FILE`. */
import { BridleError, messageOf } from "../core/errors.js";
import type { ModelEntry } from "./manifest.js";

const hubName = /^hf:(\w[\w.-]*\/\w[\w.-]*)\/((?:\w[\w.-]*\/)*)(\w[\w.-]*)$/;

/** Where the file lies inside the models folder. Undefined if it is no hub name. */
export function hubPath(name: string): string | undefined {
  return hubName.test(name) ? `hub/${name.slice("hf:".length)}` : undefined;
}

/** Asks the hub for the file's size and hash, which the download is then held to. */
export async function hubEntry(alias: string): Promise<ModelEntry> {
  const [, repo, inner, name] = hubName.exec(alias) ?? [];
  if (!name) throw new BridleError("bad_input", `"${alias}" is not of the form hf:OWNER/REPO/FILE.gguf.`);
  const homepage = `https://huggingface.co/${repo}`;
  const url = `${homepage}/resolve/main/${inner}${name}`;
  const { headers, status } = await fetch(url, {
    method: "HEAD",
    redirect: "manual",
    signal: AbortSignal.timeout(30_000),
  }).catch((error) => {
    throw new BridleError("unreachable", `Cannot reach huggingface.co (${messageOf(error.cause ?? error)}).`);
  });
  const sha256 = /[0-9a-f]{64}/.exec(headers.get("x-linked-etag") ?? headers.get("etag") ?? "")?.[0];
  const bytes = Number(headers.get("x-linked-size") ?? headers.get("content-length"));
  if (status >= 400 || !sha256)
    throw new BridleError("not_found", `There is no public model file at ${url} (HTTP ${status}).`);
  const folder = `hub/${repo}/${inner}`;
  return {
    alias: name,
    role: "talk",
    default: false,
    licence: "",
    homepage,
    folder,
    files: [{ name, url, bytes, sha256 }],
  };
}
