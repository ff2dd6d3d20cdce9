import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../../core/errors.js";
import { bridleVersion } from "../../core/version.js";
import type { ToolListing } from "./routes.js";

export interface ToolSource {
  list(): Promise<ToolListing[]>;
  call(name: string, input: object): Promise<{ status: string }>;
}

const instructions = `Call "devices" first, for ids and ranges. A safety gate judges every command. Only the status "confirmed" means that
a device moved. "needs_approval" waits for a person. After "unknown", read the device and do not repeat the command.`;

/** Serves on standard input and output until the client leaves or the signal aborts. */
export async function serveMcp(source: ToolSource, signal: AbortSignal): Promise<void> {
  const server = new Server(
    { name: "bridle", version: bridleVersion() },
    { capabilities: { tools: {} }, instructions },
  );
  server.setRequestHandler(ListToolsRequestSchema, async () => ({ tools: await source.list() }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const result = await source
      .call(params.name, params.arguments ?? {})
      .catch((error) => ({ status: "error", summary: messageOf(error) }));
    return {
      content: [{ type: "text", text: JSON.stringify(result) }],
      structuredContent: result,
      isError: !["ok", "confirmed", "sent"].includes(result.status),
    };
  });
  const left = new Promise((resolve) => {
    process.stdin.once("end", resolve);
    signal.addEventListener("abort", resolve);
  });
  await server.connect(new StdioServerTransport());
  await left;
  await server.close();
}
