import type { Condition, Truth } from "../../devices/condition.js";
import type { EngineParts } from "../parts.js";
import type { Commands, Order } from "./commands.js";
import type { Run } from "./run-log.js";

/** What a step that takes time has of its run. */
export interface StepContext extends Omit<Order, "step"> {
  parts: EngineParts & { commands: Commands; save(run: Run): void };
  test(condition: Condition): Promise<Truth>;
}
