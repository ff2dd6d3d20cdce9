import { inputJsonSchema } from "../../core/json-schema.js";
import { bridleVersion } from "../../core/version.js";
import type { Route } from "./route.js";

const json = (schema: object) => ({ "application/json": { schema } });

const failure = {
  description:
    "Bad input (400), no token (401), no right (403), not found (404), too large (413) or busy (429)",
  content: json({
    type: "object",
    required: ["error", "code", "fault"],
    properties: {
      error: { type: "string" },
      code: { type: "string" },
      fault: { enum: ["retryable", "user", "system"] },
    },
  }),
};

/** Built from the schemas that check the requests. */
export function openApiDocument(routes: Route[]): object {
  const paths: Record<string, Record<string, object>> = {
    "/healthz": {
      get: {
        summary: "Whether callers are admitted",
        security: [],
        responses: { 200: { description: "They are" }, 503: { description: "They are not" } },
      },
    },
  };
  for (const route of routes) {
    const path = route.path.replace(":id", "{id}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Bridle", version: bridleVersion() },
    security: [{ token: [] }],
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    paths,
  };
}

function operationOf({ method, path, summary, right, body, query }: Route): object {
  const { properties = {}, required = [] } = query ? inputJsonSchema(query) : {};
  const text = { type: "string" };
  const parameters = [
    ...(path.includes(":id") ? [{ name: "id", in: "path", required: true, schema: text }] : []),
    ...(method === "POST" ? [{ name: "Idempotency-Key", in: "header", schema: text }] : []),
    ...(method === "GET" ? [] : [{ name: "Expires-At", in: "header", schema: text }]),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "query",
      required: required.includes(name),
      schema,
    })),
  ];
  return {
    summary,
    description: right && `Needs the right to ${right}.`,
    parameters,
    requestBody: body && { content: json(inputJsonSchema(body)) },
    responses: { 200: { description: "The answer, which may be a refusal by the gate" }, default: failure },
  };
}
