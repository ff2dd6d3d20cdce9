/** One signed-in connection. The library's own socket needs a browser's WebSocket, and cannot say why it failed. */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Connection, type HaWebSocket } from "home-assistant-js-websocket";
import WebSocket from "ws";
import { BridleError, messageOf } from "../../core/errors.js";
import { type Explanations, explainConnection } from "../../core/network-problems.js";
import { megabyte } from "../../core/size.js";
import type { HomeAssistantOptions } from "./config.js";

const messageBytesMax = 64 * megabyte;
const notHomeAssistant = "something else answers there. Check the address and its port";
const newToken = "Make a long-lived access token in the Security tab of an administrator's profile";

const explanations: Explanations = [
  [/^ECONNREFUSED$/, "the connection was refused. Check that it is running, and its port"],
  [/^EPROTO$|WRONG_VERSION_NUMBER|PACKET_LENGTH/, "that port does not speak TLS. Use http://"],
  [/^(ECONNRESET|EPIPE)$/, "it closed the connection. Check whether the address needs http:// or https://"],
  [/^HPE_/, notHomeAssistant],
  [/^unauthorized$/, `the token's user is no administrator, and cannot list what is exposed. ${newToken}`],
  [/^unknown_command$/, "it is too old, or lacks its config integration"],
];

export class Socket extends WebSocket {
  /** Why it has ended, if it has. */
  failure: unknown;

  constructor({ url, ca }: HomeAssistantOptions) {
    super(`${url.replace(/^http/, "ws")}/api/websocket`, {
      ca: ca && readFileSync(ca),
      maxPayload: messageBytesMax,
      // So that whoever awaits an answer has it before the event that followed it.
      allowSynchronousEvents: false,
    });
    this.on("error", (error) => this.fail(error));
    this.on("unexpected-response", (_request, { statusCode = 0 }) => this.fail(explainStatus(statusCode)));
    this.on("close", () => this.fail("it closed the connection"));
  }

  /** The library parses each message unguarded, and one that is no JSON must not end the process. */
  override emit(event: string | symbol, ...args: unknown[]): boolean {
    try {
      return super.emit(event, ...args);
    } catch (error) {
      this.fail(error instanceof SyntaxError ? notHomeAssistant : error);
      return true;
    }
  }

  fail(why: unknown): void {
    this.failure ??= why;
    this.terminate();
  }

  /** The connection never reconnects or queues by itself. A refused token throws `forbidden`. */
  async signIn(token: string): Promise<Connection> {
    const closed = new AbortController();
    this.on("close", () => closed.abort());
    const next = async () => {
      const [data] = await once(this, "message", { signal: closed.signal });
      return /"type": ?"(auth_\w+)"/.exec(String(data))?.[1];
    };
    // The token goes only to something that greets as Home Assistant does.
    if ((await next()) !== "auth_required") throw new Error(notHomeAssistant);
    this.send(JSON.stringify({ type: "auth", access_token: token }));
    if ((await next()) !== "auth_ok")
      throw new BridleError(
        "forbidden",
        `it did not accept the token. ${newToken}, and put it in the config`,
      );
    const connection = new Connection(this as unknown as HaWebSocket, {
      setupRetry: 0,
      createSocket: () => Promise.reject(new Error("The link makes its own connections.")),
    });
    connection.addEventListener("disconnected", () => connection.close());
    return connection;
  }
}

function explainStatus(status: number): string {
  if (status === 403) return "it has banned this board's address. Remove it from ip_bans.yaml";
  if (status >= 500) return `a proxy in front of it answered ${status}. Check that it is running`;
  return status >= 300 && status < 400
    ? "that address redirects. Give the one that it leads to"
    : notHomeAssistant;
}

/** The library rejects with Home Assistant's `{ code, message }`, or with that under `error` when the connection is lost. */
export function asError(rejection: unknown): Error & { code?: string } {
  if (rejection instanceof Error) return rejection;
  const { code, message = messageOf(rejection) } = Object(Object(rejection).error ?? rejection);
  return Object.assign(new Error(String(message).slice(0, 300)), { code: String(code) });
}

export function describeProblem({ url }: HomeAssistantOptions, why: unknown): string {
  return `No connection to Home Assistant at ${url}: ${explainConnection(asError(why), explanations)}.`;
}
