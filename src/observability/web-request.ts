import { unescape as percentDecoded } from "node:querystring";
import { messageOf } from "../core/errors.js";

const timeoutMs = 10_000;

interface WebRequest extends Pick<RequestInit, "redirect"> {
  /** With one it is a POST. */
  body?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** One request to an address from the config, whose own headers win. The answer's body is dropped. Rejects with the cause. */
export async function webRequest(
  target: { url: string | URL; headers?: Record<string, string> },
  { body, headers: own, signal, redirect = "error" }: WebRequest = {},
): Promise<Response> {
  const url = new URL(target.url);
  const headers = new Headers();
  // fetch refuses an address that holds a password.
  if (url.username || url.password) {
    headers.set("authorization", `Basic ${base64(percentDecoded(`${url.username}:${url.password}`))}`);
    [url.username, url.password] = ["", ""];
  }
  for (const [name, value] of Object.entries({ ...own }).concat(Object.entries({ ...target.headers }))) {
    // A header is ASCII. ntfy reads other text as e-mail does, by RFC 2047.
    headers.set(name, /^[ -~]*$/.test(value) ? value : `=?UTF-8?B?${base64(value)}?=`);
  }
  const signals = [AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])];
  const method = body === undefined ? "GET" : "POST";
  try {
    const response = await fetch(url, { method, headers, body, redirect, signal: AbortSignal.any(signals) });
    await response.body?.cancel();
    return response;
  } catch (error) {
    // Its own message is always "fetch failed".
    const { cause = error } = Object(error);
    throw new Error(`${url.host} cannot be reached (${messageOf(cause) || cause.code}).`);
  }
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64");
}
