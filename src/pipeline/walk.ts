import { BridleError } from "../core/errors.js";
import type { Flow, Hook, Stage } from "./layer.js";
import type { Turn } from "./turn.js";

/** Bounds a turn whatever its layers add or repeat. */
const stagesRunMax = 200;

/** One turn's way through its layers. */
export class Walk {
  ended = false;
  private readonly stages: Stage[];
  private nextIndex = 0;
  private stagesRun = 0;
  private readonly skipped = new Set<string>();
  private readonly hooks: { when: "before" | "after"; name: string; hook: Hook }[] = [];

  constructor(
    stages: readonly Stage[],
    private readonly turn: Turn,
  ) {
    this.stages = [...stages];
  }

  readonly flow: Flow = {
    end: (reply, stopReason = "done") => {
      Object.assign(this.turn, { reply, stopReason });
      this.ended = true;
    },
    skip: (name) => void this.skipped.add(name),
    add: (layer, after) => {
      const index = after === undefined ? this.nextIndex - 1 : this.indexOf(after);
      if (index < this.nextIndex - 1)
        throw new BridleError("internal", `There is no later layer named "${after}".`);
      this.stages.splice(index + 1, 0, { layer, options: layer.options?.parse({}) });
    },
    before: (name, hook) => void this.hooks.push({ when: "before", name, hook }),
    after: (name, hook) => void this.hooks.push({ when: "after", name, hook }),
  };

  /** The next layer to run, or undefined at the end. */
  next(): Stage | undefined {
    if (++this.stagesRun > stagesRunMax) {
      this.flow.end(this.turn.say("tooManySteps"), "step_limit");
      return undefined;
    }
    for (;;) {
      const stage = this.stages[this.nextIndex++];
      const layer = stage?.layer;
      if (!layer || (!this.skipped.has(layer.name) && (layer.always || !this.ended))) return stage;
    }
  }

  /** Runs a layer between its hooks. A hook that ends the turn keeps the layer from running. */
  async around({ layer }: Stage, run: () => void | Promise<void>): Promise<void> {
    for (const { when, name, hook } of this.hooks)
      if (when === "before" && name === layer.name) await hook(this.turn);
    if (this.ended && !layer.always) return;
    await run();
    for (const { when, name, hook } of this.hooks)
      if (when === "after" && name === layer.name) await hook(this.turn);
  }

  private indexOf(name: string): number {
    return this.stages.findIndex(({ layer }) => layer.name === name);
  }
}
