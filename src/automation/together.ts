/** Devices that work together: outputs that take turns, and an output that follows others. */

import { z } from "zod";
import type { Problem } from "../core/problems.js";
import { identifier, listOf } from "../core/schemas.js";
import { kindTraits } from "../devices/kinds.js";
import type { KnownDevices } from "../safety/policy-check.js";
import { unknownDeviceProblem } from "./check.js";

const group = z.array(identifier).min(2, "expected at least two devices").max(64);

export const togetherSchema = z
  .strictObject({
    one_at_a_time: z.preprocess(
      (input) => (Array.isArray(input) && typeof input[0] === "string" ? [input] : input),
      z.array(group).default([]),
    ),
    follows: z
      .record(
        identifier,
        listOf(identifier).refine((ids) => ids.length > 0, "expected at least one device"),
      )
      .default({}),
  })
  .prefault({});

export type Together = z.output<typeof togetherSchema>;

/** Why this id cannot be switched on and off, if it cannot. */
function outputProblem(id: string, known: KnownDevices): string | undefined {
  const device = known.registry.device(id);
  if (!device) return unknownDeviceProblem(id, known);
  return kindTraits[device.kind].power ? undefined : `${id} is a ${device.kind}, which has no on and off`;
}

export function checkTogether(together: Together, known: KnownDevices): Problem[] {
  const at = (path: Problem["path"], messages: (string | false | undefined)[]) =>
    messages.flatMap((message) => (message ? [{ path, message }] : []));
  return [
    ...at(
      ["one_at_a_time"],
      together.one_at_a_time.flat().map((id) => outputProblem(id, known)),
    ),
    ...Object.entries(together.follows).flatMap(([id, leaders]) =>
      at(
        ["follows", id],
        [
          ...[id, ...leaders].map((each) => outputProblem(each, known)),
          leaders.includes(id) && "a device cannot follow itself",
        ],
      ),
    ),
  ];
}
