/** The tools that other agents may call. `bridle mcp` is a client of these routes. */
import { z } from "zod";
import type { Caller } from "../../core/caller.js";
import { BridleError } from "../../core/errors.js";
import { inputJsonSchema } from "../../core/json-schema.js";
import { suggest } from "../../core/problems.js";
import type { Runtime } from "../../harness/runtime.js";
import type { Tool } from "../../tools/tool.js";
import { defineRoute, type Route } from "../http/route.js";

export interface ToolListing {
  name: string;
  description: string;
  inputSchema: { type: "object"; [key: string]: unknown };
  annotations: { readOnlyHint: boolean };
}

/** These need a person: a yes to a read-back, or their own words. */
const withheld = ["automate", "learn", "code", "heartbeat"];
const query = z.strictObject({ role: z.string().max(200).default("operator") });
const noInput = { type: "object", properties: {} } as const;

const extras = [
  {
    name: "devices",
    description: "Lists every device with its id, state, and the fields that can be set, with their ranges.",
    right: "read",
    run: (runtime: Runtime) => ({ summary: "Every device.", devices: runtime.devices() }),
  },
  {
    name: "emergency_stop",
    description: "Sends every output safe and refuses commands until a person releases the stop.",
    right: "stop",
    run: (runtime: Runtime, caller: Caller) => runtime.emergencyStop(caller),
  },
] as const;

function agentWith(role: string, { config }: Runtime): Caller {
  if (config.roleNames.includes(role)) return { id: "mcp", role, channel: "mcp" };
  throw new BridleError("bad_input", `There is no role "${role}"; ${suggest(role, config.roleNames)}`);
}

function offeredTo(caller: Caller, { parts: { executor, safety } }: Runtime) {
  const may = ({ right, effect }: Tool) =>
    safety.roles.can(caller, right ?? (effect === "act" ? "control" : "read"));
  return {
    tools: executor.all().filter((tool) => !withheld.includes(tool.name) && may(tool)),
    extras: extras.filter(({ right }) => safety.roles.can(caller, right)),
  };
}

function listingOf({ name, description, input, effect }: Tool, movable: string[]): ToolListing {
  const { purpose, when, whenNot, example } = description;
  const schema = inputJsonSchema(input);
  if (name === "set" && schema.properties && movable.length > 0)
    schema.properties.device = { type: "string", enum: movable };
  return {
    name,
    description: `${purpose} When: ${when} When not: ${whenNot} Example: ${JSON.stringify(example)}`,
    inputSchema: { ...schema, type: "object" },
    annotations: { readOnlyHint: effect === "read" },
  };
}

export const mcpRoutes: Route[] = [
  defineRoute({
    method: "GET",
    path: "/v1/tools",
    summary: "The tools that an agent with this role may call",
    right: "admin",
    query,
    handle({ runtime, query: { role } }): ToolListing[] {
      const { registry, safety } = runtime.parts;
      const caller = agentWith(role, runtime);
      const offered = offeredTo(caller, runtime);
      const movable = registry
        .devices()
        .filter(
          (device) =>
            safety.roles.mayMove(caller, device) &&
            Object.values(device.fields).some((field) => field.settable),
        )
        .map(({ id }) => id);
      return [
        ...offered.extras.map(({ name, description, right }) => ({
          ...{ name, description, inputSchema: noInput },
          annotations: { readOnlyHint: right === "read" },
        })),
        ...offered.tools.map((tool) => listingOf(tool, movable)),
      ];
    },
  }),
  defineRoute({
    method: "POST",
    path: "/v1/tools/:id",
    summary: "Call a tool as the caller `mcp`, with this role",
    right: "admin",
    query,
    body: z.record(z.string(), z.unknown()),
    async handle({ runtime, id, body, key, query: { role } }) {
      const caller = agentWith(role, runtime);
      const offered = offeredTo(caller, runtime);
      const extra = offered.extras.find(({ name }) => name === id);
      if (extra) return { status: "ok", ...(await extra.run(runtime, caller)) };
      if (offered.tools.some(({ name }) => name === id))
        return runtime.call({ tool: id, input: body }, { caller, key });
      throw new BridleError("not_found", `The ${role} role has no tool "${id.slice(0, 80)}".`);
    },
  }),
];
