/** The page's side of the wire: requests that cannot act late, and the live stream. */
import { batch, effect } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../core/errors.js";
import type { StopReport } from "../../../safety/emergency-stop.js";
import type { Me } from "../routes.js";
import {
  boardNowMs,
  keepToken,
  me,
  notify,
  outage,
  overview,
  revision,
  stopping,
  take,
  token,
} from "./store.js";

/** The board drops a command that reaches it later than this. */
const expiresMs = 4_000;
/** The board speaks every two seconds. */
const silenceMaxMs = 5_000;
const answerMaxMs = 120_000;
const retryMs = 1_500;
const refreshPauseMs = 500;

/** Bridle was reached, and said no. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
export const pathOf = (collection: string, id: string) => `/v1/${collection}/${encodeURIComponent(id)}`;

export async function request(
  path: string,
  init: RequestInit = {},
  bearer = token.peek(),
): Promise<Response> {
  const headers = { ...init.headers, authorization: `Bearer ${bearer}` };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new Error("Bridle cannot be reached.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw error ? new Refusal(error, response.status) : new Error("Bridle cannot be reached.");
}

/** A slow device or model is waited for as long as the stream shows that the board is there. */
export async function send<T>(method: string, path: string, body: object = {}): Promise<T> {
  const sentMs = Date.now();
  const nowMs = boardNowMs();
  const giveUp = new AbortController();
  const watch = setInterval(() => {
    if (Date.now() - sentMs > (outage.peek() ? expiresMs : answerMaxMs)) giveUp.abort();
  }, 250);
  try {
    const response = await request(path, {
      method,
      body: body instanceof Blob ? body : JSON.stringify(body),
      headers: nowMs === undefined ? {} : { "expires-at": new Date(nowMs + expiresMs).toISOString() },
      signal: giveUp.signal,
    });
    return await response.json();
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Error("No answer from Bridle. If that did not get through, it will not be done later.");
  } finally {
    clearInterval(watch);
    revision.value++;
  }
}

/** A stop never expires. It is sent again, on a new connection, until one is known to have arrived. */
export async function pressStop(): Promise<void> {
  if (stopping.value) return;
  stopping.value = "sending";
  const attempts = new Set<AbortController>();
  const finish = (text?: string, tone?: "fault") => {
    stopping.value = undefined;
    if (text) notify(text, tone);
  };
  while (stopping.value) {
    const attempt = new AbortController();
    attempts.add(attempt);
    // A browser has six connections to a host, and hung ones must not take them all.
    for (const old of [...attempts].slice(0, -3)) if (attempts.delete(old)) old.abort();
    request("/v1/stop", { method: "POST", signal: attempt.signal })
      .then((response): Promise<StopReport> => response.json())
      .then(({ summary, unreached }) => finish(summary, unreached.length > 0 ? "fault" : undefined))
      .catch((error) => error instanceof Refusal && error.status < 500 && finish(error.message, "fault"))
      .finally(() => attempts.delete(attempt));
    await pause(retryMs);
    // The answer waits for slow devices, but the stream tells of the latch at once.
    if (!outage.value && overview.value?.stopped) return finish();
    if (stopping.value) stopping.value = "stuck";
  }
  for (const attempt of attempts) attempt.abort();
}

/** Keeps the store live. Only a token that Bridle itself turns down signs the page out. */
export async function stayConnected(): Promise<void> {
  for (;;) {
    const failure = await follow().catch((error: unknown) => error);
    if (failure instanceof Refusal && failure.status === 401) return keepToken(null);
    const wasLive = outage.value === undefined;
    outage.value = failure instanceof Refusal ? failure.message : "No connection to Bridle.";
    if (!wasLive) await pause(retryMs);
  }
}

async function follow(): Promise<void> {
  const end = new AbortController();
  const { signal } = end;
  let watchdog = setTimeout(() => end.abort(), 2 * silenceMaxMs);
  try {
    const [{ body }] = await Promise.all([
      request("/v1/live", { signal }),
      request("/v1/me", { signal }).then(async (response) => {
        me.value = (await response.json()) as Me;
      }),
    ]);
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let [rest, count] = ["", 0];
    for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => end.abort(), silenceMaxMs);
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop() ?? "";
      batch(() => {
        for (const line of lines) take(JSON.parse(line), count++ === 0);
      });
    }
  } finally {
    clearTimeout(watchdog);
    // The answer of /v1/me is still of use to a role that may not read.
    if (me.value) end.abort();
  }
}

export interface Fetched<T> {
  data?: T;
  error?: string;
}

export async function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return (await request(path, { signal })).json();
}

/** Loads when `key` changes, again after anything has happened, and now and then for what changes with no event. */
export function useLoaded<T>(
  key: string | undefined,
  load: (signal: AbortSignal) => Promise<T>,
  { pauseMs = refreshPauseMs, everyMs = 15_000 } = {},
): Fetched<T> {
  const [fetched, setFetched] = useState<Fetched<T> & { key?: string }>({});
  useEffect(() => {
    if (key === undefined) return;
    let attempt: AbortController | undefined;
    let [isOwed, isGone] = [false, false];
    const refresh = async () => {
      isOwed = true;
      if (attempt) return;
      for (; isOwed && !isGone; await pause(pauseMs)) {
        isOwed = false;
        attempt = new AbortController();
        const next = await load(attempt.signal).then(
          (data) => ({ data }),
          (error) => ({ error: messageOf(error), ...(error instanceof Refusal && { data: undefined }) }),
        );
        if (!isGone) setFetched((last) => ({ key, data: last.key === key ? last.data : undefined, ...next }));
      }
      attempt = undefined;
    };
    const stopFollowing = revision.subscribe(refresh);
    const stopWatching = effect(() => void (outage.value && attempt?.abort()));
    const timer = setInterval(() => document.hidden || refresh(), everyMs);
    return () => {
      isGone = true;
      attempt?.abort();
      stopFollowing();
      stopWatching();
      clearInterval(timer);
    };
  }, [key]);
  return fetched.key === key ? fetched : {};
}

export function useGet<T>(path: string | undefined, pace?: { everyMs: number }): Fetched<T> {
  return useLoaded(path, (signal) => get<T>(path ?? "", signal), pace);
}
