import {
  type Comparison,
  type Condition,
  compare,
  type Expression,
  evaluate,
  type Truth,
} from "../devices/condition.js";
import type { Value } from "../devices/device.js";
import { kindTraits } from "../devices/kinds.js";
import type { DeviceRegistry } from "../devices/registry.js";

/** A value that may be acted on. An output that reports only its changes is not in doubt for having been left alone. */
export function reliableValue(registry: DeviceRegistry, subject: string): Value | undefined {
  const place = registry.locate(subject);
  if (!place) return undefined;
  const { device, field } = place;
  return registry.doubtUnlessLeftAlone(device.id, field)
    ? undefined
    : registry.reading(device.id, field)?.value;
}

/** The ids that a subject may name: the whole, and the part before its last dot, since an id may itself hold dots. */
export function possibleIdsOf(subject: string): string[] {
  return [subject, subject.replace(/\.[^.]*$/, "")];
}

export function truthOf({ expression }: Condition, registry: DeviceRegistry): Truth {
  return evaluate(expression, (comparison) =>
    compare(comparison, reliableValue(registry, comparison.subject)),
  );
}

/** As `truthOf`, but a button's last press counts only if it is happening now, on the device `pressed`. */
export function truthNow({ expression }: Condition, registry: DeviceRegistry, pressed?: string): Truth {
  return evaluate(expression, (comparison) => {
    const { device } = registry.locate(comparison.subject) ?? {};
    const isPast = device && kindTraits[device.kind].event && device.id !== pressed;
    return isPast ? false : compare(comparison, reliableValue(registry, comparison.subject));
  });
}

/** A hundredth of the threshold, and no more than one of its last digit: 0.3 for 30, 0.001 for 1.025. */
function defaultMargin(threshold: number): number {
  const decimals = String(threshold).split(".")[1]?.length ?? 0;
  return Math.min(Math.abs(threshold) / 100, 10 ** -decimals);
}

/** The same condition with each threshold moved so that it goes on holding a little longer. */
export function loosened(condition: Condition, hysteresis: number | undefined): Condition {
  const shift = (comparison: Comparison, sign: number): Comparison => {
    const { operator, value } = comparison;
    if (typeof value !== "number" || operator === "==" || operator === "!=") return comparison;
    const margin = sign * (hysteresis ?? defaultMargin(value));
    return {
      ...comparison,
      value: Number((value + (operator.startsWith("<") ? margin : -margin)).toPrecision(12)),
    };
  };
  const loosen = (expression: Expression, sign: number): Expression => {
    if (expression.kind === "compare") return shift(expression, sign);
    if (expression.kind === "not") return { kind: "not", operand: loosen(expression.operand, -sign) };
    return { ...expression, operands: expression.operands.map((operand) => loosen(operand, sign)) };
  };
  return { ...condition, expression: loosen(condition.expression, 1) };
}
