import type { z } from "zod";
import type { Clock } from "../core/clock.js";
import type { Site } from "../devices/device.js";
import type { Language, PlannedCall } from "../language/index.js";
import type { ActingModel } from "../llm/provider.js";
import type { Level } from "../observability/event-log.js";
import type { Tool } from "../tools/tool.js";
import type { SessionState, StopReason, Turn } from "./turn.js";

export type Hook = (turn: Turn) => void | Promise<void>;

/** How a layer steers the rest of this one turn. */
export interface Flow {
  /** Only layers marked `always` run after this. */
  end(reply: string, stopReason?: StopReason): void;
  skip(layerName: string): void;
  /** Runs `layer` later in this turn: next, or after the named one. */
  add(layer: Layer, after?: string): void;
  before(layerName: string, hook: Hook): void;
  after(layerName: string, hook: Hook): void;
}

export type SuppliedName = "address" | "phrases" | "skills" | "recall" | "talk";

export interface Services {
  clock: Clock;
  site: Site;
  language: Language;
  /** Absent with `model: none`. */
  model?: ActingModel;
  /** Whether the model's actions go ahead without a read-back. */
  trustsModel: boolean;
  tools(): Tool[];
  /** What the features that are on do in the layers of these names. */
  supplied: Partial<Record<SuppliedName, Layer["run"]>>;
}

export interface LayerContext<Options = unknown> extends Services {
  options: Options;
  flow: Flow;
  /** What the session remembers, leaving out what is too old to count. */
  remembered: Readonly<SessionState>;
  /** The only way from a layer to a tool. The outcomes land in `turn.outcomes`, in order. */
  call(calls: PlannedCall[], terms?: { confirmed?: boolean }): Promise<void>;
  /** Answers the approvals that this session's open question is about, as the turn's caller. */
  decide(approve: boolean, pin?: string): Promise<void>;
  log(level: Level, type: string, data?: Record<string, unknown>): void;
}

export interface Layer<Options = unknown> {
  name: string;
  /** Checks the layer's `options` in the config. It is given `{}` when there are none. */
  options?: z.ZodType<Options>;
  /** Runs even after the turn has ended. */
  always?: boolean;
  run(turn: Turn, context: LayerContext<Options>): void | Promise<void>;
}

export function defineLayer<Options = unknown>(layer: Layer<Options>): Layer<Options> {
  return layer;
}

/** A layer with its checked options. */
export interface Stage {
  layer: Layer;
  options: unknown;
}
