/** The built-in calls. The folder that owns a subject implements its tool. */
import { z } from "zod";
import { duration, flag, listOf, numeric } from "../core/schemas.js";
import type { Value } from "../devices/device.js";
import type { Doubt } from "../devices/registry.js";
import { valueSchema } from "../devices/spec.js";
import type { CommandOutcome } from "../safety/command.js";

export interface ToolCall {
  tool: string;
  input: Record<string, unknown>;
  /** Which page of a long result, from 1. */
  page?: number;
}

const deviceId = z.string().min(1).max(200);

const change = z.union(
  [
    valueSchema,
    z.strictObject({ toggle: z.literal(true) }),
    z.strictObject({ by: numeric(z.number()), loose: flag.optional() }),
  ],
  { error: 'expected a value, { "by": number } or { "toggle": true }' },
);

export const setInput = z.strictObject({
  device: deviceId,
  set: z
    .record(z.string().max(64), change)
    .refine((set) => Object.keys(set).length > 0, 'expected at least one field, such as { "on": true }')
    .refine((set) => Object.keys(set).length <= 16, "expected at most 16 fields"),
  /** Such as `20s`. */
  for: duration.optional(),
  /** One of the offs of "everything off", which leaves what is essential or needed by a rule. */
  sweeping: flag.optional(),
});

/** "Back to automatic". Without devices, every output on which a person or a limit stands in a rule's way. */
export const releaseInput = z.strictObject({ devices: listOf(deviceId).default([]) });

export const readInput = z.strictObject({ devices: listOf(deviceId), field: z.string().max(64).optional() });

/** With devices: why they did or did not run. Without: what has happened lately. */
export const explainInput = z.strictObject({ devices: listOf(deviceId).default([]) });

export interface FieldReading {
  device: string;
  field: string;
  value?: Value;
  unit?: string;
  /** When it was reported. */
  at?: string;
  doubt?: Doubt;
  /** The device gives no feedback; this is what it was last told. */
  assumed?: boolean;
}

export type ToolStatus = "ok" | "error" | "needs_input" | "queued" | CommandOutcome["status"];

/** Flat: what a tool returns lies beside these. */
export interface ToolResult {
  status: ToolStatus;
  /** One or two sentences that can be said to the person. */
  summary: string;
  /** When it finished, in ISO 8601. */
  at: string;
  [key: string]: unknown;
}

export type SetResult = ToolResult & CommandOutcome;
export type ReadResult = ToolResult & { readings: FieldReading[] };
