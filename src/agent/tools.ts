/** Tools that exist only for the talking model. */
import { z } from "zod";
import { secondMs } from "../core/duration.js";
import type { DeviceRegistry } from "../devices/registry.js";
import { Child } from "../inference/child.js";
import { packagePath } from "../inference/package-root.js";
import type { Alerts } from "../observability/alerts.js";
import type { Log } from "../observability/event-log.js";
import { defineTool, type ToolOutput } from "../tools/tool.js";
import type { SandboxRequest, SandboxResult } from "./sandbox-child.js";

const output = z.custom<ToolOutput>();

export function messageTool(alerts: Alerts) {
  return defineTool({
    name: "message",
    description: {
      purpose: "Sends the owner a message, the way that alerts go.",
      when: "The person asks for the owner to be told something.",
      whenNot: "To answer the person who is asking.",
      example: { text: "The delivery has come." },
    },
    input: z.strictObject({ text: z.string().trim().min(1).max(500) }),
    output,
    effect: "act",
    run({ text }, { caller, run }) {
      alerts.notice(`message:${run}`, `From ${caller.id}: ${text}`);
      return { summary: `The message is queued: "${text}"` };
    },
  });
}

export function codeTool(needsApproval: boolean, { registry, log }: { registry: DeviceRegistry; log: Log }) {
  return defineTool({
    name: "code",
    description: {
      purpose: "Runs JavaScript in a sandbox, on a copy of the present readings.",
      when: "An answer needs arithmetic.",
      whenNot: "To change anything, or to reach files or the network.",
      example: { source: "readings.tank.value * 2" },
    },
    // Short enough to be read back whole.
    input: z.strictObject({ source: z.string().min(1).max(1_500) }),
    output,
    effect: "read",
    timeoutMs: "none",
    async run({ source }, { caller, confirmed, run, session, signal }): Promise<ToolOutput> {
      if (needsApproval && !confirmed)
        return { status: "needs_input", summary: `Run this code? ${source} Say yes or no.` };
      const readings = Object.fromEntries(
        registry.devices().map(({ id }) => [id, trustedState(registry, id)]),
      );
      // Its own process, since a busy script would stall the gate and the timers.
      const child = new Child({
        scriptPath: packagePath("dist/agent/sandbox-child.js"),
        label: "The sandbox",
        silenceMaxMs: 30 * secondMs,
      });
      const result = await child
        .call<SandboxResult>({ source, readings } satisfies SandboxRequest, { signal })
        .catch((error): SandboxResult => ({ ok: false, output: String(error) }))
        .finally(() => child.kill());
      log("info", "code", { caller: caller.id, source, ...result }, { run, session });
      return {
        status: result.ok ? "ok" : "error",
        summary: `The code ${result.ok ? "gave" : "failed"}: ${result.output}`,
      };
    },
  });
}

/** A sum must not rest on a reading that is stale or impossible. */
function trustedState(registry: DeviceRegistry, id: string) {
  const isSound = (field: string) => !registry.doubtUnlessLeftAlone(id, field);
  return Object.fromEntries(Object.entries(registry.state(id)).filter(([field]) => isSound(field)));
}
