import { LRUCache } from "lru-cache";
import pLimit, { type LimitFunction } from "p-limit";
import { type Clock, elapsedMs, isoTime, sleep } from "../core/clock.js";
import { formatDuration } from "../core/duration.js";
import { BridleError, messageOf } from "../core/errors.js";
import { check, describeProblems, suggest } from "../core/problems.js";
import { type Redact, redactDeep } from "../core/redact.js";
import type { Log } from "../observability/event-log.js";
import type { Roles } from "../safety/roles.js";
import type { ToolCall, ToolResult } from "./calls.js";
import { checkArguments } from "./coerce.js";
import type { CallContext, Tool, ToolHook, ToolOutput, ToolsConfig } from "./tool.js";

const triesMax = 3;
const backOffFirstMs = 200;
const summaryLengthMax = 2_000;

interface ExecutorParts {
  clock: Clock;
  log: Log;
  roles: Roles;
  redact: Redact;
  config: ToolsConfig;
  isStopped(context: CallContext): boolean;
}

type Output = ToolOutput & Record<string, unknown>;

/** Holds the tools, and runs calls to them: check, permit, time out, retry, fall back. */
export class Executor {
  private readonly tools = new Map<string, Tool>();
  private readonly hooks: ToolHook[] = [];
  private readonly cache = new LRUCache<string, { output: Output; untilMs: number }>({ max: 500 });
  private readonly limitReads: LimitFunction;

  constructor(private readonly parts: ExecutorParts) {
    this.limitReads = pLimit(parts.config.tools.parallel_reads);
  }

  add(tool: Tool): void {
    if (this.tools.has(tool.name))
      throw new BridleError("bad_config", `There are two tools named "${tool.name}".`);
    const missing = tool.secrets?.find((name) => !Object.hasOwn(this.parts.config.secrets, name));
    if (missing) {
      throw new BridleError("bad_config", `The tool "${tool.name}" needs secrets.${missing} in the config.`);
    }
    this.tools.set(tool.name, tool);
  }

  addHook(hook: ToolHook): void {
    this.hooks.push(hook);
  }

  get(name: string): Tool | undefined {
    return this.tools.get(name);
  }

  all(): Tool[] {
    return [...this.tools.values()];
  }

  /** Never rejects: a failure is a result. */
  async run(call: ToolCall, context: CallContext): Promise<ToolResult> {
    const { clock, log, redact } = this.parts;
    const startedMs = clock.monotonicMs();
    const output = await this.outputOf(call, context).catch((error) => failure(error, "error"));
    const {
      status = "ok",
      summary,
      ...rest
    } = this.tools.get(call.tool)?.unpaged ? output : this.page(output, call.page);
    const result = redactDeep({ ...rest, status, summary, at: isoTime(clock.wallMs()) }, redact);
    result.summary = result.summary.slice(0, summaryLengthMax);
    log(
      status === "error" ? "warn" : "info",
      "tool",
      {
        tool: call.tool,
        input: call.input,
        status,
        summary: result.summary,
        ms: elapsedMs(clock, startedMs),
      },
      { run: context.run, session: context.session, ...context.scope },
    );
    return result;
  }

  /** What the user's hooks say against a call. Also for a command that goes to the gate by another way. */
  async hookRefusal({ tool, input }: ToolCall, context: CallContext): Promise<string | undefined> {
    for (const hook of this.hooks) {
      const answer = await hook(structuredClone({ tool, input }), { ...context });
      if (answer) return answer.refuse;
    }
    return undefined;
  }

  private async outputOf(call: ToolCall, context: CallContext, tried: string[] = []): Promise<Output> {
    const tool = this.tools.get(call.tool);
    if (!tool) {
      throw new BridleError(
        "not_found",
        `There is no tool "${call.tool}"; ${suggest(call.tool, [...this.tools.keys()])}`,
      );
    }
    const input = checkArguments(tool.input, call.input);
    if (!input.ok) {
      const example = JSON.stringify(tool.description.example);
      throw new BridleError("bad_input", `${describeProblems(input.problems)}. A valid call is ${example}.`);
    }
    const refusal = await this.refusalOf(tool, call, context);
    if (refusal) return { status: "refused", summary: refusal };

    const repeatable = tool.effect === "read" || tool.safeToRepeat === true;
    try {
      if (tool.effect === "act")
        return await this.tryUpTo(repeatable ? triesMax : 1, tool, input.value, context);
      return await this.read(tool, input.value, context);
    } catch (error) {
      const isUsers = error instanceof BridleError && error.fault === "user";
      if (repeatable && !isUsers && tool.fallback && !tried.includes(tool.fallback)) {
        const fallback = await this.outputOf({ ...call, tool: tool.fallback }, context, [
          ...tried,
          tool.name,
        ]);
        return { via: tool.fallback, ...fallback };
      }
      const mayHaveActed = tool.effect === "act" && (!isUsers || context.signal.aborted);
      return failure(error, mayHaveActed ? "unknown" : "error");
    }
  }

  private async refusalOf(tool: Tool, call: ToolCall, context: CallContext): Promise<string | undefined> {
    // The gate judges `set`, with finer rules, and journals what it refuses.
    if (tool.name !== "set") {
      const right = tool.right ?? (tool.effect === "act" ? "control" : "read");
      if (!this.parts.roles.can(context.caller, right))
        return `The ${context.caller.role} role may not use ${tool.name}.`;
      if (right === "control" && this.parts.isStopped(context)) return "The emergency stop was pressed.";
    }
    return this.hookRefusal(call, context);
  }

  private async read(tool: Tool, input: unknown, context: CallContext): Promise<Output> {
    const { clock } = this.parts;
    const key = tool.cacheMs && JSON.stringify([tool.name, context.caller.id, input]);
    const cached = key ? this.cache.get(key) : undefined;
    if (cached && clock.monotonicMs() < cached.untilMs) return { ...cached.output, cached: true };
    const output = await this.limitReads(() => this.tryUpTo(triesMax, tool, input, context));
    if (key && (output.status ?? "ok") === "ok") {
      this.cache.set(key, { output, untilMs: clock.monotonicMs() + (tool.cacheMs ?? 0) });
    }
    return output;
  }

  private async tryUpTo(tries: number, tool: Tool, input: unknown, context: CallContext): Promise<Output> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.tryOnce(tool, input, context);
      } catch (error) {
        const isRetryable = !(error instanceof BridleError) || error.fault === "retryable";
        if (!isRetryable || attempt >= tries || context.signal.aborted) throw error;
        const scope = { run: context.run, session: context.session };
        this.parts.log("warn", "retry", { tool: tool.name, attempt, reason: messageOf(error) }, scope);
        await sleep(this.parts.clock, backOffFirstMs * 2 ** (attempt - 1), context.signal);
      }
    }
  }

  private async tryOnce(tool: Tool, input: unknown, context: CallContext): Promise<Output> {
    const { config } = this.parts;
    const secrets = Object.fromEntries(
      (tool.secrets ?? []).map((name) => [name, config.secrets[name] ?? ""]),
    );
    const start = async (signal: AbortSignal) => {
      const toolContext = { ...context, signal, secrets };
      if (!config.tools.mock) return tool.run(input, toolContext);
      if (tool.mock) return tool.mock(input, toolContext);
      if (tool.effect === "read") return tool.run(input, toolContext);
      throw new BridleError("forbidden", `Mock mode is on, so ${tool.name} was not run.`);
    };
    const limitMs = tool.timeoutMs ?? config.tools.timeout;
    const output = await (limitMs === "none"
      ? start(context.signal)
      : this.timed(tool, limitMs, context.signal, start));
    const checked = check(tool.output, output);
    if (checked.ok) return { status: output.status, ...checked.value, summary: String(output.summary) };
    throw new BridleError(
      "internal",
      `${tool.name} gave a malformed result: ${describeProblems(checked.problems)}`,
    );
  }

  private timed<T>(
    tool: Tool,
    limitMs: number,
    outer: AbortSignal,
    start: (signal: AbortSignal) => Promise<T>,
  ) {
    return new Promise<T>((resolve, reject) => {
      const controller = new AbortController();
      const abort = (error: BridleError) => {
        settle();
        controller.abort(error);
        reject(error);
      };
      const cancelled = () => abort(new BridleError("cancelled", `${tool.name} was cancelled.`));
      const cancelTimeout = this.parts.clock.after(limitMs, () =>
        abort(new BridleError("timeout", `${tool.name} gave no answer within ${formatDuration(limitMs)}.`)),
      );
      const settle = () => {
        cancelTimeout();
        outer.removeEventListener("abort", cancelled);
      };
      if (outer.aborted) return cancelled();
      outer.addEventListener("abort", cancelled);
      start(controller.signal).then(resolve, reject).finally(settle);
    });
  }

  private page(output: Output, page = 1): Output {
    const size = this.parts.config.tools.page_size;
    const lists = Object.entries(output).filter((entry): entry is [string, unknown[]] =>
      Array.isArray(entry[1]),
    );
    const pages = Math.max(1, ...lists.map(([, list]) => Math.ceil(list.length / size)));
    if (pages === 1) return output;
    const cut = lists.map(([key, list]) => [key, list.slice((page - 1) * size, page * size)]);
    return { ...output, ...Object.fromEntries(cut), page, pages };
  }
}

function failure(error: unknown, status: "error" | "unknown"): Output {
  const fault = error instanceof BridleError ? error.fault : "system";
  const doubt = status === "unknown" ? " It may or may not have happened." : "";
  return { status, fault, summary: `${messageOf(error)}${doubt}` };
}
