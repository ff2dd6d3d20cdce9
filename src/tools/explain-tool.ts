/** "Why didn't the pump run?" and "what happened while I was away?", answered from the journal. */

import { z } from "zod";
import { libraryOwner } from "../core/caller.js";
import type { Clock } from "../core/clock.js";
import { dayMs, formatDuration, hourMs, minuteMs, secondMs } from "../core/duration.js";
import type { Device, Site } from "../devices/device.js";
import { isActive, powerState } from "../devices/kinds.js";
import type { Alerts } from "../observability/alerts.js";
import type { EventLog } from "../observability/event-log.js";
import { ranks } from "../safety/claim.js";
import { wentThrough } from "../safety/command.js";
import type { Control } from "../safety/control.js";
import type { JournalEntry } from "../safety/journal.js";
import type { Safety } from "../safety/safety.js";
import { explainInput } from "./calls.js";
import { describeCommand } from "./device-tools.js";
import { defineTool } from "./tool.js";

const recapMs = dayMs;

interface ExplainParts {
  safety: Safety;
  registry: Site;
  alerts: Alerts;
  events: EventLog;
  clock: Clock;
}

const causeInWords = {
  timed: "its time was up",
  ended: "what held it had ended",
  max_on: "it had reached its limit",
  max_per_day: "it had reached its daily limit",
  interlock: "an interlock failed",
  stop: "of the emergency stop",
  boot: "the board had rebooted",
  shutdown: "Bridle was shutting down",
};

const statusInWords: Record<JournalEntry["status"], string> = {
  confirmed: "The device confirmed it.",
  sent: "It was sent, but not confirmed.",
  failed: "It failed.",
  unknown: "The outcome is unknown.",
  intended: "It is still under way.",
  refused: "It was refused.",
  needs_approval: "It needed approval.",
};

export function explainTool(parts: ExplainParts) {
  return defineTool({
    name: "explain",
    description: {
      purpose: "Says from the journal why devices did or did not run, or what has happened in the last day.",
      when: "The person asks why, or what they missed.",
      whenNot: "For past readings: use history.",
      example: { devices: ["pump"] },
    },
    input: explainInput,
    output: z.custom<{ summary: string; control?: Control }>(),
    effect: "read",
    run({ devices }) {
      const known = devices.slice(0, 3).flatMap((id) => parts.registry.device(id) ?? []);
      return {
        summary: known.length > 0 ? known.map((device) => why(device, parts)).join(" ") : recap(parts),
        control: known[0] && parts.safety.controlOf(known[0]),
      };
    },
  });
}

function why(device: Device, parts: ExplainParts): string {
  const { journal, gate } = parts.safety;
  const entries = journal.recent(2, device.id).reverse();
  const past =
    entries.length > 0
      ? entries.map((entry) => tell(entry, parts))
      : [`Nothing has asked for ${device.name}.`];
  const control = parts.safety.controlOf(device);
  if (control) past.unshift(controlInWords(device, control, parts.clock));
  const set = powerState(device, "on");
  if (!set || isActive(device, parts.registry.state(device.id))) return past.join(" ");
  // The question is what blocks the device now, whoever asks.
  const { count: stopCount } = parts.safety.emergencyStop.state();
  const verdict = gate.vet({ device: device.id, set, caller: libraryOwner, expiresMs: Infinity, stopCount });
  if (verdict.kind !== "refused")
    return [...past, ...(control ? [] : ["Nothing is blocking it now."])].join(" ");
  const isSame = entries.at(-1)?.outcome.reason === verdict.reason;
  return [...past, isSame ? "That is still so." : `It could not start now: ${verdict.reason}`].join(" ");
}

function controlInWords({ name }: Device, { by, rank, until, next }: Control, clock: Clock): string {
  if (rank <= ranks.stop) return `"${next}" wants ${name}, and the ${by} keeps it off.`;
  if (rank > ranks.person) return `"${by}" holds ${name}.`;
  const left =
    until &&
    ` for another ${formatDuration(Math.round((Date.parse(until) - clock.wallMs()) / secondMs) * secondMs)}`;
  return `${by} has set ${name}${left ?? ""}.${next ? ` That overrides "${next}", until ${until ? "then" : 'you say "back to automatic"'}.` : ""}`;
}

function recap(parts: ExplainParts): string {
  const sinceMs = parts.clock.wallMs() - recapMs;
  const entries = parts.safety.journal.recent(1_000).filter(({ at }) => Date.parse(at) >= sinceMs);
  const starts = new Map<string, number>();
  for (const { device, cause, status } of entries) {
    if (cause === "request" && wentThrough({ status })) {
      starts.set(device, (starts.get(device) ?? 0) + 1);
    }
  }
  const counted = [...starts]
    .slice(0, 8)
    .map(([id, count]) => `${parts.registry.device(id)?.name ?? id} (${count})`);
  const more = starts.size > counted.length ? ` and ${starts.size - counted.length} more` : "";
  const standing = new Set(parts.alerts.active().map(({ text }) => text));
  const troubles = parts.events
    .alertsSince(sinceMs, 5)
    .map(
      ({ ts, data }) =>
        `${ago(ts, parts.clock)}: ${data.text}${standing.delete(String(data.text)) ? " That still stands." : ""}`,
    );
  return [
    counted.length > 0
      ? `In the last 24 hours commands went to ${counted.join(", ")}${more}.`
      : "No command was carried out in the last 24 hours.",
    ...(troubles.length + standing.size > 0 ? troubles : ["There were no alerts."]),
    ...[...standing].slice(0, 3).map((text) => `Still standing: ${text}`),
  ].join(" ");
}

function tell(entry: JournalEntry, { registry, clock }: ExplainParts): string {
  const { at, device, set, forMs, cause, caller, status, outcome, why } = entry;
  const command = `"${describeCommand(registry, device, set, forMs)}"`;
  const opening =
    cause === "request"
      ? `${caller.id} asked for ${command}`
      : `Bridle sent ${command} because ${causeInWords[cause]}`;
  const reason = status === outcome.status ? outcome.reason : undefined;
  return [`${ago(at, clock)} ${opening}.`, why, statusInWords[status], reason].filter(Boolean).join(" ");
}

function ago(at: string, clock: Clock): string {
  const ageMs = clock.wallMs() - Date.parse(at);
  if (ageMs < minuteMs) return "Just now";
  const unitMs = [dayMs, hourMs].find((candidateMs) => ageMs >= 2 * candidateMs) ?? minuteMs;
  return `${formatDuration(Math.round(ageMs / unitMs) * unitMs)} ago`;
}
