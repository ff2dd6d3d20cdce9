import { z } from "zod";
import { isoTime } from "../core/clock.js";
import { formatDuration } from "../core/duration.js";
import { BridleError } from "../core/errors.js";
import { type Device, fieldOf, type Site } from "../devices/device.js";
import { kindTraits } from "../devices/kinds.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { CommandOutcome, CommandRequest, Queued } from "../safety/command.js";
import type { Safety } from "../safety/safety.js";
import { type FieldReading, readInput, setInput } from "./calls.js";
import { type CallContext, defineTool } from "./tool.js";

type SetInput = z.output<typeof setInput>;

/** As `name: field = value for 20 seconds`, for logs and read-backs. */
export function describeCommand(site: Site, device: string, set: object, forMs?: number): string {
  const values = Object.entries(set).map(([field, value]) =>
    typeof value === "boolean" && field === "on"
      ? value
        ? "on"
        : "off"
      : `${field} ${JSON.stringify(value)}`,
  );
  return `${site.device(device)?.name ?? device}: ${values.join(", ")}${forMs ? ` for ${formatDuration(forMs)}` : ""}`;
}

export function summarise(site: Site, outcome: CommandOutcome): CommandOutcome & { summary: string } {
  const { device, set, status, reason } = outcome;
  const summary = `${describeCommand(site, device, set)} (${status.replace("_", " ")}).${reason ? ` ${reason}` : ""}`;
  return { ...outcome, summary };
}

export function setTool(safety: Safety, site: Site) {
  const { gate } = safety;
  const requestOf = (
    { device, set, for: forMs, sweeping }: SetInput,
    context: CallContext,
  ): CommandRequest => {
    const { caller, key, expiresMs, stopCount, run, session, signal } = context;
    return { device, set, forMs, sweeping, caller, key, expiresMs, stopCount, run, session, signal };
  };
  return defineTool({
    name: "set",
    description: {
      purpose: "Changes one device, now.",
      when: "The person wants something switched, opened, locked or adjusted, perhaps for a time.",
      whenNot: "For a question, or for something that should happen later or on a condition.",
      example: { device: "pump", set: { on: true }, for: "20s" },
    },
    input: setInput,
    output: z.custom<(CommandOutcome | Queued) & { summary: string }>(),
    effect: "act",
    timeoutMs: "none",
    async run(input, context) {
      const request = requestOf(input, context);
      const outcome = (safety.enqueue && (await safety.enqueue(request))) ?? (await gate.submit(request));
      if (outcome.status !== "queued") return summarise(site, outcome);
      const [name, ...ahead] = [outcome.device, ...outcome.behind].map((id) => site.device(id)?.name);
      return { ...outcome, summary: `${name} is queued, and runs after ${ahead.join(" and ")}.` };
    },
    mock(input, context) {
      const verdict = gate.vet(requestOf(input, context));
      const wouldBe = verdict.kind === "cleared" ? "The gate would have cleared it." : verdict.reason;
      const reason = `Mock mode is on, so nothing was sent. ${wouldBe}`;
      return summarise(site, { device: input.device, set: verdict.set ?? {}, status: "refused", reason });
    },
  });
}

export function readTool(registry: DeviceRegistry) {
  const readingOf = (device: Device, field: string): FieldReading => {
    const reading = registry.reading(device.id, field);
    return {
      device: device.id,
      field,
      value: reading?.value,
      unit: device.fields[field]?.unit,
      at: reading && isoTime(reading.wallMs),
      doubt: registry.doubtUnlessLeftAlone(device.id, field),
      assumed: reading?.source === "assumed" || undefined,
    };
  };
  return defineTool({
    name: "read",
    description: {
      purpose: "Gives the present state of devices.",
      when: "The person asks how something is now.",
      whenNot: "For the past: use history.",
      example: { devices: ["tank"] },
    },
    input: readInput,
    output: z.custom<{ summary: string; readings: FieldReading[] }>(),
    effect: "read",
    timeoutMs: "none",
    unpaged: true,
    run({ devices, field }) {
      const readings = devices.flatMap((id) => {
        const device = registry.device(id);
        if (!device) throw new BridleError("not_found", `There is no device with the id "${id}".`);
        if (field !== undefined && fieldOf(device, field)) return [readingOf(device, field)];
        const { main } = kindTraits[device.kind];
        const reported = Object.keys(device.fields).filter(
          (name) => name === main || registry.reading(id, name),
        );
        return reported.map((name) => readingOf(device, name));
      });
      const said = readings
        .slice(0, 20)
        .map(
          ({ device, field, value = "unknown", unit = "", doubt }) =>
            `${registry.device(device)?.name} ${field} ${value}${unit}${doubt ? ` (${doubt})` : ""}`,
        );
      return { summary: `${said.join("; ")}.`, readings };
    },
  });
}
