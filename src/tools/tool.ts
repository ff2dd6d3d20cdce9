import { z } from "zod";
import type { Caller, Right } from "../core/caller.js";
import { BridleError } from "../core/errors.js";
import { check, describeProblems } from "../core/problems.js";
import { duration, flag, identifier, listOf, numeric, text } from "../core/schemas.js";
import type { ToolCall, ToolStatus } from "./calls.js";

/** Who is calling and under what terms. The runtime fills it in; nothing a model writes reaches it. */
export interface CallContext {
  caller: Caller;
  run: string;
  session?: string;
  /** The id of the speaker's area. */
  area?: string;
  key?: string;
  expiresMs: number;
  stopCount: number;
  /** The person has heard this very call read back, and said yes. */
  confirmed?: boolean;
  signal: AbortSignal;
  /** For the log. */
  scope?: { layer?: string; step?: number };
}

export interface ToolContext extends CallContext {
  /** The secrets that the tool declared, from the config. */
  secrets: Record<string, string>;
}

export interface ToolOutput {
  summary: string;
  /** `ok` if left out. With `needs_input`, the summary is a read-back: a yes runs the call again as `confirmed`. */
  status?: ToolStatus;
}

export interface Tool<Input = unknown, Output extends ToolOutput = ToolOutput> {
  name: string;
  description: { purpose: string; when: string; whenNot: string; example: Record<string, unknown> };
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
  /** Reads may run side by side and be retried. Acts run one at a time, and need the `control` right. */
  effect: "read" | "act";
  /** In place of the right that follows from `effect`. */
  right?: Right;
  /** An act that does no harm twice, so it may be retried and fall back. */
  safeToRepeat?: boolean;
  /** `none` is for a tool that bounds its own time and must be heard out. */
  timeoutMs?: number | "none";
  /** A tool with the same input, tried when this one has failed. */
  fallback?: string;
  /** Keeps a read's result this long. Never set it on one that reads a device. */
  cacheMs?: number;
  /** Names under `secrets` in the config. */
  secrets?: string[];
  /** Its lists are never cut into pages. */
  unpaged?: boolean;
  /** The input for an utterance that is meant for this tool, so that it works without a talking model. */
  match?(utterance: string, session: string): Record<string, unknown> | undefined;
  /** Its `match` is asked ahead of the matcher, and wins. */
  matchesFirst?: boolean;
  run(input: Input, context: ToolContext): Output | Promise<Output>;
  /** Stands in for `run` in mock mode. */
  mock?(input: Input, context: ToolContext): Output;
}

/** Throws if the tool's own example does not fit its input. */
export function defineTool<Input, Output extends ToolOutput>(tool: Tool<Input, Output>): Tool<Input, Output> {
  const example = check(tool.input, tool.description.example);
  if (example.ok) return tool;
  const problems = describeProblems(example.problems);
  throw new BridleError(
    "bad_config",
    `The example of the tool "${tool.name}" does not fit its input: ${problems}`,
  );
}

/** Sees each valid call before it runs. It may refuse with a reason; it cannot grant anything. */
export type ToolHook = (
  call: ToolCall,
  context: CallContext,
) => { refuse: string } | undefined | Promise<{ refuse: string } | undefined>;

export const toolsShape = {
  tools: z
    .strictObject({
      /** Modules that export `tools`, `hooks` or both. */
      files: listOf(text(1_000)).default([]),
      timeout: duration.default(10_000),
      parallel_reads: numeric(z.int().min(1).max(64)).default(4),
      page_size: numeric(z.int().min(1).max(1_000)).default(50),
      mock: flag.default(false),
    })
    .prefault({}),
  secrets: z.record(identifier, text(10_000).pipe(z.string().min(6))).default({}),
};

export type ToolsConfig = z.output<z.ZodObject<typeof toolsShape>>;
