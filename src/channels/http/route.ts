import type { IncomingMessage, ServerResponse } from "node:http";
import type { z } from "zod";
import type { Caller, Right } from "../../core/caller.js";
import type { Runtime } from "../../harness/runtime.js";

export interface RouteRequest<Body, Query> {
  runtime: Runtime;
  caller: Caller;
  /** What stood at `:id` in the path. */
  id: string;
  body: Body;
  query: Query;
  /** The `Idempotency-Key` header. */
  key?: string;
  request: IncomingMessage;
  response: ServerResponse;
}

export interface Route<Body = unknown, Query = unknown> {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  /** May hold one `:id`. */
  path: string;
  summary: string;
  /** Absent where any token will do, or the gate decides. */
  right?: Right;
  /** JSON. Without it the request's body is left unread. */
  body?: z.ZodType<Body>;
  query?: z.ZodType<Query>;
  /** What it returns is sent as JSON, unless it has answered by itself. */
  handle(request: RouteRequest<Body, Query>): unknown;
}

export function defineRoute<Body, Query>(route: Route<Body, Query>): Route<Body, Query> {
  return route;
}
