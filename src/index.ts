export { z } from "zod";
export type { Caller, Channel, Right } from "./core/caller.js";
export type { Clock } from "./core/clock.js";
export { BridleError, type ErrorCode, type Fault } from "./core/errors.js";
export { SimulatedClock } from "./core/simulated-clock.js";
export { createRuntime, type RuntimeOptions } from "./create-runtime.js";
export type { Device, Kind, State, Value } from "./devices/device.js";
export {
  type Delivery,
  defineLink,
  type Link,
  type LinkHost,
  type LinkType,
  type Permit,
} from "./devices/link.js";
export type { DeviceView } from "./harness/device-views.js";
export type { Runtime } from "./harness/runtime.js";
export type { ActingModel } from "./llm/provider.js";
export type { LogEvent } from "./observability/event-log.js";
export { defineLayer, type Flow, type Layer, type LayerContext } from "./pipeline/layer.js";
export type { StopReason, Turn, TurnData, TurnResult } from "./pipeline/turn.js";
export type { CommandOutcome, CommandStatus } from "./safety/command.js";
export type { ToolCall, ToolResult } from "./tools/calls.js";
export { defineTool, type Tool, type ToolContext, type ToolHook } from "./tools/tool.js";
