import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { BridleError, messageOf } from "../../core/errors.js";
import { megabyte } from "../../core/size.js";
import { bridleVersion } from "../../core/version.js";
import { isSuccess } from "../../tools/success.js";
import type { ToolListing } from "./routes.js";

export interface ToolSource {
  list(): Promise<ToolListing[]>;
  call(name: string, input: object): Promise<{ status: string }>;
}

const messageBytesMax = megabyte;
const callsMax = 64;

const instructions = `Call "devices" first, for ids and ranges. A safety gate judges every command. Only the status "confirmed" means that
a device moved. "queued" runs by itself when its turn comes. "needs_approval" waits for a person.
After "unknown", read the device and do not repeat the command.`;

/** Serves on standard input and output until the client leaves or the signal aborts. Throws if a message is too large. */
export async function serveMcp(source: ToolSource, signal: AbortSignal): Promise<void> {
  const server = new Server(
    { name: "bridle", version: bridleVersion() },
    { capabilities: { tools: {} }, instructions },
  );
  server.setRequestHandler(ListToolsRequestSchema, async () => ({ tools: await source.list() }));
  let calls = 0;
  const call = async (name: string, input: object) => {
    if (calls >= callsMax && name !== "emergency_stop")
      throw new BridleError("busy", `I am busy: ${callsMax} calls are under way. Try again in a moment.`);
    calls++;
    return source.call(name, input).finally(() => calls--);
  };
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const result = await call(params.name, params.arguments ?? {}).catch((error) => ({
      status: "error",
      summary: messageOf(error),
    }));
    return {
      content: [{ type: "text", text: JSON.stringify(result) }],
      structuredContent: result,
      isError: !isSuccess(result.status),
    };
  });
  // The SDK passes over a line that is not a message, and tells nobody.
  server.onerror = (error) =>
    console.error(`bridle mcp: ${error.message.replace(/\s+/g, " ").slice(0, 200)}`);
  const left = new Promise((resolve, reject) => {
    // Only a line over the limit makes the SDK close by itself.
    server.onclose = () => reject(new BridleError("too_large", "An MCP message may be at most 1 MB."));
    process.stdin.once("end", resolve);
    signal.addEventListener("abort", resolve);
  });
  await server.connect(
    new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: messageBytesMax }),
  );
  await left.finally(() => process.stdin.destroy());
  await server.close();
}
