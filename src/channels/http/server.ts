import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Caller } from "../../core/caller.js";
import { BridleError, type ErrorCode, messageOf, systemCodeOf, toBridleError } from "../../core/errors.js";
import { check, describeProblems } from "../../core/problems.js";
import type { Runtime } from "../../harness/runtime.js";
import { readJson } from "./body.js";
import type { HttpConfig } from "./config.js";
import { giveWay } from "./give-way.js";
import { bearerToken, checkHostAndOrigin } from "./guards.js";
import { announceInstance } from "./instance.js";
import type { Route } from "./route.js";
import { routes } from "./routes.js";

const keyLengthMax = 200;
/** Leaves file handles for the database and the links. */
const connectionsMax = 512;
const timeouts = { headersTimeout: 10_000, requestTimeout: 30_000, connectionsCheckingInterval: 5_000 };
/** A stop is pressed however often it is asked for. A spoken turn keeps its key on disk, and its answer is large. */
const neverCached = ["/v1/stop", "/v1/voice"];

const statuses: Partial<Record<ErrorCode, number>> = {
  bad_input: 400,
  bad_config: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  wrong_method: 405,
  expired: 410,
  too_large: 413,
  busy: 429,
};

export class HttpServer {
  /** Known once it listens. */
  url = "";
  private readonly server: Server;
  /** Turns and commands keep their request keys on disk. This covers repeats of the other POSTs. */
  private readonly answers = new LRUCache<string, Promise<unknown>>({ max: 1_000 });
  private withdraw: (() => void) | undefined;

  constructor(
    private readonly config: HttpConfig,
    private readonly runtime: Runtime,
  ) {
    this.server = createServer(timeouts, (request, response) => {
      void this.serve(request, response);
    });
    this.server.maxConnections = connectionsMax;
  }

  async start(): Promise<void> {
    const { host, port } = this.config;
    try {
      await once(this.server.listen(port, host), "listening");
    } catch (error) {
      const cause = systemCodeOf(error) === "EADDRINUSE" ? "another program is using it" : messageOf(error);
      const message = `cannot listen on ${host}:${port}: ${cause}. Choose another port, or stop that program`;
      throw this.runtime.config.error([{ path: ["http", "port"], message }]);
    }
    const { address, port: boundPort } = this.server.address() as AddressInfo;
    const reachable = address === "0.0.0.0" || address === "::" ? "127.0.0.1" : address;
    this.url = `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${boundPort}`;
    const { dataFolder, identities, config } = this.runtime;
    if (dataFolder) {
      this.withdraw = announceInstance({
        url: this.url,
        token: identities.ownerToken,
        data: dataFolder,
        config: config.file,
      });
    }
  }

  async stop(): Promise<void> {
    this.withdraw?.();
    if (!this.server.listening) return;
    const closed = once(this.server.close(), "close");
    // One more turn of the event loop lets the answers of cancelled turns leave.
    setImmediate(() => this.server.closeAllConnections());
    await closed;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const answer = await this.answer(request, response);
      if (!response.headersSent) send(response, 200, answer);
    } catch (cause) {
      const { code, message, fault } = toBridleError(cause);
      if (code === "internal")
        this.runtime.parts.log("error", "fault", { message, stack: Object(cause).stack });
      if (response.headersSent) return void response.destroy();
      if (code === "busy") response.setHeader("retry-after", "1");
      if (code === "unauthorized") response.setHeader("www-authenticate", "Bearer");
      send(response, statuses[code] ?? 500, { error: this.runtime.parts.redact(message), code, fault });
    }
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { runtime } = this;
    const [path = "", search] = (request.url ?? "").split(/\?(.*)/s);
    if (path === "/healthz")
      return send(response, runtime.phase === "running" ? 200 : 503, { status: runtime.phase });
    checkHostAndOrigin(request, this.config);
    if (path === "/" || path.startsWith("/dashboard/")) {
      return (await import("../dashboard/assets.js")).sendAsset(path, request, response);
    }
    // Here the bearer token is a pairing code, which is good for nothing else.
    if (path === "/v1/pair" && request.method === "POST") {
      return { token: runtime.identities.pairings.redeem(bearerToken(request) ?? "") };
    }
    const caller = this.identify(request);
    const { route, id } = findRoute(request.method, path, response);
    if (route.right) runtime.parts.safety.roles.demand(caller, route.right);
    const body = route.body && parse(route.body, await readJson(request, response));
    const query = route.query && parse(route.query, Object.fromEntries(new URLSearchParams(search)));
    const key = String(request.headers["idempotency-key"] ?? "") || undefined;
    if (key && key.length > keyLengthMax) {
      throw new BridleError(
        "bad_input",
        `An Idempotency-Key may be at most ${keyLengthMax} characters long.`,
      );
    }
    if (route.path === "/v1/resume") await this.giveWayToResume();
    else if (route.path !== "/v1/stop") await giveWay();
    const handle = async () => {
      if (route.path !== "/v1/stop") checkInTime(request, runtime.parts.clock.wallMs());
      return route.handle({ runtime, caller, id, body, query, key, request, response });
    };
    if (!key || route.method === "GET" || neverCached.includes(route.path)) return handle();
    const scopedKey = JSON.stringify([caller.id, path, key]);
    const answer = this.answers.get(scopedKey) ?? handle();
    this.answers.set(scopedKey, answer);
    answer.catch(() => this.answers.delete(scopedKey));
    return answer;
  }

  /** Waits its turn, so that commands which the stop overtook still meet it. A later stop then stays on. */
  private async giveWayToResume(): Promise<void> {
    const { emergencyStop } = this.runtime.parts.safety;
    const { count } = emergencyStop.state();
    await giveWay();
    if (emergencyStop.state().count !== count)
      throw new BridleError("forbidden", "The emergency stop was pressed meanwhile, and stays on.");
  }

  private identify(request: IncomingMessage): Caller {
    const token = bearerToken(request);
    const caller = token && this.runtime.identities.identify(token, "http");
    if (caller) return caller;
    const problem = token
      ? "That token is not known."
      : 'This needs the header "Authorization: Bearer TOKEN".';
    throw new BridleError(
      "unauthorized",
      `${problem} The owner's is BRIDLE_TOKEN, or the file "token" in the data folder.`,
    );
  }
}

/** A command that hung in the network must not act once its sender has given up and walked away. */
function checkInTime({ headers }: IncomingMessage, nowMs: number): void {
  const header = headers["expires-at"];
  if (header === undefined) return;
  if (!z.iso.datetime({ offset: true }).safeParse(header).success)
    throw new BridleError("bad_input", "Expires-At: expected a time such as 2027-03-01T18:00:05Z");
  if (nowMs > Date.parse(String(header)))
    throw new BridleError("expired", "That arrived too late, so it was not done.");
}

const patterns = routes.map((route) => ({
  route,
  pattern: new RegExp(`^${route.path.replace(":id", "([^/]+)")}/?$`),
}));

function findRoute(
  method: string | undefined,
  path: string,
  response: ServerResponse,
): { route: Route; id: string } {
  const fitting = patterns.filter(({ pattern }) => pattern.test(path));
  const found = fitting.find(({ route }) => route.method === method);
  if (fitting.length === 0) throw new BridleError("not_found", `There is no route ${path.slice(0, 200)}.`);
  if (!found) {
    const methods = fitting.map(({ route }) => route.method);
    response.setHeader("allow", methods.join(", "));
    throw new BridleError("wrong_method", `That route takes ${methods.join(" or ")}.`);
  }
  try {
    return { route: found.route, id: decodeURIComponent(found.pattern.exec(path)?.[1] ?? "") };
  } catch {
    throw new BridleError("bad_input", "The path is not validly percent-encoded.");
  }
}

function parse<T>(schema: z.ZodType<T>, input: unknown): T {
  const checked = check(schema, input);
  if (checked.ok) return checked.value;
  throw new BridleError("bad_input", describeProblems(checked.problems));
}

function send(response: ServerResponse, status: number, body: unknown): void {
  const json = JSON.stringify(body);
  response.writeHead(status, {
    "content-type": "application/json; charset=utf-8",
    "content-length": Buffer.byteLength(json),
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  });
  response.end(json);
}
