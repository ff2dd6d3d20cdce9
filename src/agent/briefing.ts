/** Gathers the facts that the prompt's modules are filled from. A fact is absent while its feature is off. */

import type { Caller } from "../core/caller.js";
import { bridleVersion } from "../core/version.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Memory } from "../memory/memory.js";
import { clip } from "../memory/words.js";
import type { Workspace } from "../memory/workspace.js";
import type { Alerts } from "../observability/alerts.js";
import type { EngineParts } from "../pipeline/engine.js";
import type { PromptFacts, PromptMode } from "../pipeline/prompt/modules.js";
import { cutToTokens, shareTokens } from "../pipeline/prompt/tokens.js";
import type { Roles } from "../safety/roles.js";
import type { AbilityPlan } from "./abilities.js";
import type { TalkConfig } from "./config.js";
import { examplesFor } from "./examples.js";
import { screenResult } from "./guardrails.js";

export interface AgentParts extends EngineParts {
  config: TalkConfig;
  roles: Roles;
  alerts: Alerts;
  registry: DeviceRegistry;
  memory: Memory;
  workspace: Workspace | undefined;
  siteName: string;
  timeZone?: string;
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

export const readerOf = ({ caller, mode, shared }: Pick<Occasion, "caller" | "mode" | "shared">) =>
  mode !== "full" ? "sub-agent" : caller.id === "owner" && !shared ? "owner" : "other";

/** A small model answers with whatever stands beside the question, so the time of day is there only when it may matter. */
export const speaksOfTime = (text: string) =>
  /\b(?:time|clock|late|early|now|when|until|since|ago|hours?|minutes?|morning|afternoon|evening|(?:to)?night|noon|\d+ ?[ap]m|\d\d?:\d\d)\b|[^\p{sc=Latin}\P{L}]/iu.test(
    text,
  );

export function gatherFacts(
  { caller, mode, abilities, alias, shared }: Occasion,
  parts: AgentParts,
): PromptFacts {
  const { config, workspace, site, clock } = parts;
  const share = (fraction: number) => Math.floor(config.context * fraction);
  const has = (name: string) => abilities.some((ability) => ability.name === name);
  const reader = readerOf({ caller, mode, shared });
  const files = (workspace?.files(reader) ?? []).map(({ name, text }) => `[${name}]\n${text}`);
  const visible = parts.roles.can(caller, "read") ? site.devices().filter(({ hidden }) => !hidden) : [];
  const devices = visible.map(({ id, name }) => screenResult(has("code") ? `${name} (${id})` : name));
  const menu = modelSkills(parts).map(({ name, description }) => `- ${name}: ${clip(description, 160)}`);
  const aliases = Object.keys(config.models);
  const wall = (style: Intl.DateTimeFormatOptions) =>
    new Date(clock.wallMs()).toLocaleString("en-GB", { ...style, timeZone: parts.timeZone }) +
    (clock.isWallTrusted() ? "" : ", perhaps");
  return {
    name: agentName(parts),
    site: parts.siteName,
    tools: ["- say: answer the person.", ...abilities.map(({ name, use }) => `- ${name}: ${use}`)].join("\n"),
    examples: examplesFor(
      abilities.map(({ name }) => name),
      modelSkills(parts)[0],
      config.reply_tags && mode === "full",
    ),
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
    today: wall({ dateStyle: "full" }),
    now: wall({ timeStyle: "short" }),
    runtime: `Bridle ${bridleVersion()}, model ${alias}, speaking with ${caller.id} (${caller.role}) by ${caller.channel}`,
  };
}
