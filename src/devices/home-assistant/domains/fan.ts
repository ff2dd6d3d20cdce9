import { fanSteps } from "../../fan-steps.js";
import { asksForPower, featuresOf } from "../../translation.js";
import {
  type Call,
  type Entity,
  flagIn,
  numberIn,
  presetChoice,
  supports,
  switchedBy,
  withChoices,
} from "./domain.js";

const can = { setSpeed: 1, oscillate: 2, preset: 8, turnOff: 16, turnOn: 32 };

const stepsOf = ({ attributes }: Entity) =>
  fanSteps(Math.round(100 / (numberIn(attributes.percentage_step) || 1)));

export const fan = withChoices(
  {
    spec: (entity) => ({
      features: featuresOf({
        on: true,
        speed: supports(entity, can.setSpeed),
        oscillating: supports(entity, can.oscillate),
      }),
      fields: supports(entity, can.setSpeed) ? { speed: stepsOf(entity).traits } : undefined,
    }),
    read: (entity) => ({
      ...switchedBy(entity),
      speed: numberIn(entity.attributes.percentage) ?? null,
      oscillating: flagIn(entity.attributes.oscillating),
    }),
    plan(order, entity) {
      const { set } = order;
      const { toStep, toPercent } = stepsOf(entity);
      const speed = set.speed ? toPercent(toStep(Number(set.speed))) : undefined;
      const setSpeed = (percentage = 100): Call => ["set_percentage", { percentage }];
      const calls: Call[] = [];
      if (set.on === false) calls.push(supports(entity, can.turnOff) ? ["turn_off"] : setSpeed(0));
      // Not every fan starts when it is only given a speed.
      else if (set.on && entity.state !== "on" && supports(entity, can.turnOn))
        calls.push(["turn_on", { percentage: speed }]);
      else if (speed) calls.push(setSpeed(speed));
      else if (asksForPower(order)) calls.push(supports(entity, can.turnOn) ? ["turn_on"] : setSpeed());
      if ("oscillating" in set) calls.push(["oscillate", { oscillating: set.oscillating }]);
      return { calls, expect: { ...set, speed } };
    },
  },
  [presetChoice(can.preset | can.setSpeed)],
);
