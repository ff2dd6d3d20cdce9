import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import type { Instance } from "../channels/http/instance.js";
import { BridleError, type ErrorCode, messageOf, systemCodeOf } from "../core/errors.js";

export interface Client {
  get<T>(path: string, timeoutMs?: number): Promise<T>;
  post<T>(path: string, body?: object, timeoutMs?: number): Promise<T>;
  /** Gives up on every request that is still open. */
  close(): void;
}

const patienceMs = 10 * 60_000;

/** Uses node:http, which loads much faster than fetch. Throws `not_running` if nothing listens. */
export function clientFor({ url, token }: Pick<Instance, "url" | "token">): Client {
  const agent = new Agent();
  const send = <T>(method: string, path: string, body?: object, timeoutMs = patienceMs) =>
    new Promise<T>((resolve, reject) => {
      const options = {
        method,
        agent,
        headers: { authorization: `Bearer ${token}` },
        signal: AbortSignal.timeout(timeoutMs),
      };
      const fail = (error: unknown) =>
        reject(
          systemCodeOf(error) === "ECONNREFUSED"
            ? new BridleError("not_running", `Nothing is listening at ${url}.`)
            : new BridleError("unreachable", `The Bridle at ${url} did not answer: ${messageOf(error)}`),
        );
      const outgoing = request(url + path, options, (response) => {
        json(response).then((answer) => {
          const { code, error } = answer as { code: ErrorCode; error: string };
          if (response.statusCode === 200) resolve(answer as T);
          else reject(new BridleError(code, error));
        }, fail);
      });
      outgoing.on("error", fail).end(body && JSON.stringify(body));
    });
  return {
    get: (path, timeoutMs) => send("GET", path, undefined, timeoutMs),
    close: () => agent.destroy(),
    post: (path, body, timeoutMs) => send("POST", path, body, timeoutMs),
  };
}
