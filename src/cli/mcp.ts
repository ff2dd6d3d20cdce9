import type { ToolListing } from "../channels/mcp/routes.js";
import { serveMcp } from "../channels/mcp/server.js";
import { withBridle } from "./connect.js";
import { readOptions, stringOption } from "./options.js";
import { shutdownSignal } from "./signals.js";
import { findTarget } from "./target.js";

export async function mcpCommand(args: string[]): Promise<number> {
  const { values } = readOptions(args, { role: stringOption });
  const query = values.role === undefined ? "" : `?role=${encodeURIComponent(values.role)}`;
  await withBridle(await findTarget(values.config), async (client) => {
    const list = () => client.get<ToolListing[]>(`/v1/tools${query}`);
    // A wrong role, or an instance that has gone, shows here and not at the client's first call.
    await list();
    const call = (name: string, input: object) =>
      client.post<{ status: string }>(`/v1/tools/${encodeURIComponent(name)}${query}`, input);
    await serveMcp({ list, call }, shutdownSignal());
  });
  return 0;
}
