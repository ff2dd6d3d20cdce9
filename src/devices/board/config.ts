import { z } from "zod";
import { dayMs, secondMs } from "../../core/duration.js";
import { flag, text } from "../../core/schemas.js";
import { durationBetween, wholeNumber } from "../serial/settings.js";

const poll = durationBetween(100, dayMs, "100ms to 1d");

export const options = z.strictObject({
  /** A GPIO chip's label. Absent: the one behind a Raspberry Pi's header. */
  chip: text(32).optional(),
  poll: poll.default(10 * secondMs),
  sysfs: text(500).default("/sys"),
});

export const wiring = z
  .strictObject({
    pin: z.preprocess(
      (input) => (typeof input === "string" ? input.replace(/^(gpio|bcm) ?/i, "") : input),
      wholeNumber(0, 1_023),
    ),
    chip: text(32),
    active_low: flag,
    pull: z.enum(["up", "down", "none"]),
    debounce: durationBetween(2, 10 * secondMs, "2ms to 10s"),
    onewire: text(32).pipe(
      z.string().regex(/^[\da-f]{2}-[\da-f]{12}$/i, "expected an id such as 28-0316a2794aff"),
    ),
    iio: text(64),
    hwmon: text(64),
    channel: text(64).pipe(
      z.string().regex(/^[a-z][\w-]*$/, "expected a channel such as temp, temp1 or voltage0"),
    ),
    poll,
  })
  .partial();

export type BoardOptions = z.output<typeof options>;
export type BoardWiring = z.output<typeof wiring>;
