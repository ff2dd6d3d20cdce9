/** Gathers the facts that the prompt's modules are filled from. A fact is absent while its feature is off. */
import type { Caller } from "../core/caller.js";
import { bridleVersion } from "../core/version.js";
import type { Memory } from "../memory/memory.js";
import { clip } from "../memory/words.js";
import type { Workspace } from "../memory/workspace.js";
import type { EngineParts } from "../pipeline/engine.js";
import type { PromptFacts, PromptMode } from "../pipeline/prompt/modules.js";
import { cutToTokens, shareTokens } from "../pipeline/prompt/tokens.js";
import type { Roles } from "../safety/roles.js";
import type { AbilityPlan } from "./abilities.js";
import type { TalkConfig } from "./config.js";
import { screenResult } from "./guardrails.js";

export interface AgentParts extends EngineParts {
  config: TalkConfig;
  roles: Roles;
  memory: Memory;
  workspace: Workspace | undefined;
  siteName: string;
  /** The ids of the config's callers. */
  senders: string[];
  resolvePath(path: string): string;
}

export interface Occasion {
  caller: Caller;
  mode: PromptMode;
  abilities: AbilityPlan[];
  alias: string;
  shared: boolean;
}

export const agentName = ({ workspace }: AgentParts) => workspace?.name() ?? "Bridle";
export const modelSkills = ({ workspace }: AgentParts) =>
  workspace?.skills.filter(({ forModel }) => forModel) ?? [];

export function gatherFacts(
  { caller, mode, abilities, alias, shared }: Occasion,
  parts: AgentParts,
): PromptFacts {
  const { config, workspace, site, clock } = parts;
  const share = (fraction: number) => Math.floor(config.context * fraction);
  const has = (name: string) => abilities.some((ability) => ability.name === name);
  const reader = mode !== "full" ? "sub-agent" : caller.id === "owner" && !shared ? "owner" : "other";
  const files = (workspace?.files(reader) ?? []).map(({ name, text }) => `[${name}]\n${text}`);
  const visible = parts.roles.can(caller, "read") ? site.devices().filter(({ hidden }) => !hidden) : [];
  const devices = visible.map(({ id, name }) => screenResult(has("code") ? `${name} (${id})` : name));
  const menu = modelSkills(parts).map(({ name, description }) => `- ${name}: ${clip(description, 160)}`);
  const aliases = Object.keys(config.models);
  const now = new Date(clock.wallMs()).toLocaleString("en-GB", { dateStyle: "full", timeStyle: "short" });
  return {
    name: agentName(parts),
    site: parts.siteName,
    tools: [...abilities.map(({ name, use }) => `- ${name}: ${use}`), "- say: give your answer."].join("\n"),
    reasoning: config.reasoning,
    devices: cutToTokens(devices.join(", "), share(0.05)),
    sandbox: has("code"),
    skills: cutToTokens(menu.join("\n"), share(0.06)),
    aliases: aliases.length > 1 && aliases.toSorted().join(", "),
    tags: config.reply_tags,
    messaging: has("message"),
    senders: parts.senders.length > 0 && cutToTokens(["owner", ...parts.senders].join(", "), 50),
    workspace: files.length > 0,
    files: shareTokens(files, share(0.2)).join("\n"),
    shared,
    now: clock.isWallTrusted() ? now : `${now}, by a clock that may be wrong`,
    runtime: `Bridle ${bridleVersion()}, model ${alias}, speaking with ${caller.id} (${caller.role}) by ${caller.channel}`,
  };
}
