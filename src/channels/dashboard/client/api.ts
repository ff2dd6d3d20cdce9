import type { Right } from "../../../core/caller.js";
import type { LiveUpdate } from "../live.js";

const tokenKey = "bridle-token";
const silenceMaxMs = 15_000;

export interface Me {
  id: string;
  role: string;
  rights: Right[];
  roles: string[];
  voice: boolean;
}

export class SignedOut extends Error {}

export const storedToken = () => localStorage.getItem(tokenKey);
export const storeToken = (token: string) => localStorage.setItem(tokenKey, token);

export async function request(
  path: string,
  init: RequestInit = {},
  token = storedToken(),
): Promise<Response> {
  const response = await fetch(path, {
    ...init,
    headers: { ...init.headers, authorization: `Bearer ${token}` },
  }).catch(() => {
    throw new Error("Bridle cannot be reached, so it is not known whether that was done.");
  });
  if (response.ok) return response;
  const { error } = await response.json();
  throw response.status === 401 ? new SignedOut(error) : new Error(error);
}

export async function get<T>(path: string): Promise<T> {
  return (await request(path)).json();
}

export async function post<T>(path: string, body: object = {}): Promise<T> {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
}

/** Ends, by throwing or not, when the stream does or falls silent. */
export async function followLive(onUpdate: (update: LiveUpdate) => void): Promise<void> {
  const silence = new AbortController();
  let watchdog = window.setTimeout(() => silence.abort(), silenceMaxMs);
  const { body } = await request("/v1/live", { signal: silence.signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    window.clearTimeout(watchdog);
    watchdog = window.setTimeout(() => silence.abort(), silenceMaxMs);
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) onUpdate(JSON.parse(line));
  }
}
