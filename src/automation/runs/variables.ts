import { type Condition, compare, evaluate, type Truth } from "../../devices/condition.js";
import type { Value } from "../../devices/device.js";
import type { DeviceRegistry } from "../../devices/registry.js";
import { reliableValue } from "../truth.js";
import type { Run } from "./run-log.js";

const variableLengthMax = 2_000;

/** What names mean within one run: its own variables first, and then readings. */
export class Variables {
  constructor(
    private readonly run: Run,
    private readonly registry: DeviceRegistry,
  ) {}

  private valueOf(name: string): Value | undefined {
    const { variables } = this.run;
    return Object.hasOwn(variables, name) ? variables[name] : reliableValue(this.registry, name);
  }

  truthOf({ expression }: Condition): Truth {
    return evaluate(expression, (comparison) => compare(comparison, this.valueOf(comparison.subject)));
  }

  keep(name: string, value: unknown): void {
    if (typeof value === "string") this.run.variables[name] = value.slice(0, variableLengthMax);
    else if (typeof value === "number" || typeof value === "boolean") this.run.variables[name] = value;
  }

  /** `{name}` is a variable or a device's reading. Braces that name neither are the owner's own text. */
  fillIn(text: string): string {
    return text.replace(/\{([\p{L}\p{N}_.-]+)\}/gu, (whole, name: string) =>
      String(this.valueOf(name) ?? (this.registry.locate(name) || name.includes(".") ? "unknown" : whole)),
    );
  }
}
