import { startRuntime } from "../support/runtime.js";

const devices = {
  sprinkler: { kind: "switch", name: "Sprinkler", area: "barn", sim: { state: { on: false } } },
  lantern: { kind: "light", name: "Lantern", area: "barn", sim: { state: { on: false } } },
  skylight: { kind: "cover", name: "Skylight", area: "barn", sim: { state: { position: 0 } } },
  oven: { kind: "switch", name: "Oven", safety: { approval: "always" }, sim: { state: { on: false } } },
};

export function startBarn(config: object = {}) {
  return startRuntime({ devices, ...config });
}

/** Scores by text, best first. */
export function guesses(scores: Record<string, number>) {
  return Object.entries(scores).map(([text, score]) => ({ text, score, acoustic: score }));
}
