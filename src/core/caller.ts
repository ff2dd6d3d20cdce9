export const rights = ["read", "control", "automate", "approve", "stop", "resume", "admin"] as const;
export type Right = (typeof rights)[number];

/** How a request arrived. `wall` is a hand on the device itself, and `system` is Bridle's own doing. */
export type Channel =
  "terminal" | "http" | "voice" | "mqtt" | "mcp" | "library" | "automation" | "heartbeat" | "wall" | "system";

/** Who is asking. A channel sets it from a token or from its own config, never from what was said. */
export interface Caller {
  id: string;
  role: string;
  channel: Channel;
  /** The config or a pairing gives it its role, which may since have been changed or taken away. */
  isListed?: true;
}

export const libraryOwner: Caller = { id: "owner", role: "owner", channel: "library" };

/** Bridle itself, for protective moves and `on_boot`. */
export const systemCaller: Caller = { id: "bridle", role: "owner", channel: "system" };
