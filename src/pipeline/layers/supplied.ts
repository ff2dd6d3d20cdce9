import { defineLayer, type Layer, type SuppliedName } from "../layer.js";

/** A place in the order for a feature's work. It does nothing while that feature is off. */
export function supplied(name: SuppliedName): Layer {
  return defineLayer({ name, run: (turn, context) => context.supplied[name]?.(turn, context) });
}
