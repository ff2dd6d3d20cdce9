import type { Field } from "./device.js";

/** With more than this, people give a percentage. */
const countedStepsMax = 12;

/** A speed rounds up to the next of `count` steps, so that the slowest request still turns the fan. */
export function fanSteps(count: number, nameOf?: (step: number) => string | undefined) {
  const toPercent = (step: number) => Math.max(Math.floor((step * 100) / count), Math.min(step, 1));
  const traits = (): Partial<Field> => {
    if (!Number.isInteger(count) || count > countedStepsMax) return {};
    const steps = Array.from({ length: count }, (_none, index) => toPercent(index + 1));
    const own = steps.flatMap((percent, index) => {
      const name = nameOf?.(index + 1)?.toLowerCase();
      return name && /^[a-z][a-z_ ]{0,20}$/.test(name) && name !== "on" ? [[name, percent]] : [];
    });
    const usual = { low: toPercent(1), medium: toPercent(Math.ceil(count / 2)), high: 100 };
    return { steps, named: { ...usual, ...Object.fromEntries(own) } };
  };
  return { toStep: (percent: number) => Math.ceil((count * percent) / 100), toPercent, traits: traits() };
}
