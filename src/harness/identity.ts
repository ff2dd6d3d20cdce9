import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Caller, Channel } from "../core/caller.js";
import { writePrivateFile } from "../core/files.js";
import { newToken, sameSecret } from "../core/secret.js";
import type { Config } from "./config.js";
import type { Pairings } from "./pairings.js";

const ownerTokenFileIn = (folder: string) => join(folder, "token");

/** Who each token belongs to. */
export class Identities {
  /** `BRIDLE_TOKEN`, or one made at the first start and kept in the data folder. */
  readonly ownerToken: string;
  private readonly holders: { token: string; id: string; role: string }[];

  constructor(
    callers: Config["callers"],
    folder: string | undefined,
    readonly pairings: Pairings,
    /** By id, the callers that a channel lists in the config. */
    private readonly channelRoles: Record<string, string>,
  ) {
    this.ownerToken = process.env.BRIDLE_TOKEN?.trim() || keptToken(folder);
    const others = Object.entries(callers).map(([id, caller]) => ({ id, ...caller }));
    this.holders = [{ token: this.ownerToken, id: "owner", role: "owner" }, ...others];
  }

  identify(token: string, channel: Channel): Caller | undefined {
    const holder =
      this.holders.find((candidate) => sameSecret(token, candidate.token)) ?? this.pairings.holderOf(token);
    return holder && { id: holder.id, role: holder.role, channel, isListed: true };
  }

  /** Undefined once the caller has been removed. */
  roleOf(id: string): string | undefined {
    return (
      this.holders.find((holder) => holder.id === id)?.role ??
      this.channelRoles[id] ??
      this.pairings.roleOf(id)
    );
  }
}

function keptToken(folder: string | undefined): string {
  if (folder === undefined) return newToken();
  const file = ownerTokenFileIn(folder);
  const kept = existsSync(file) && readFileSync(file, "utf8").trim();
  if (kept) return kept;
  const token = newToken();
  writePrivateFile(file, `${token}\n`);
  return token;
}
