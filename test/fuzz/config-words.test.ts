import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { formatTimeOfDay, parseDate, parseDays, parseTimeOfDay } from "../../src/automation/time-of-day.js";
import { formatDuration, parseDurationMs } from "../../src/core/duration.js";
import { createRedactor, redactPersonal } from "../../src/core/redact.js";
import { duration, parseDecimal } from "../../src/core/schemas.js";
import { readYaml } from "../../src/core/yaml.js";
import { compare, evaluate, parseCondition } from "../../src/devices/condition.js";
import { parseFlowMlPerSecond } from "../../src/devices/flow.js";
import { scratchFolder } from "../support/folder.js";
import { holds, oneOf, salad } from "./holds.js";

const dayMs = 86_400_000;

test("a duration in words reads back the same", () =>
  holds(fc.integer({ min: 1, max: 400 * 86_400 }), (seconds) => {
    expect(parseDurationMs(formatDuration(seconds * 1_000))).toBe(seconds * 1_000);
  }));

test("a duration that is accepted ends on a date", () =>
  holds(
    salad("1s 5m 2.5h 3d w min ms , . -", 3, ""),
    (text) => {
      const { data } = duration.safeParse(text);
      if (data !== undefined) expect(new Date(data).getTime()).toBeGreaterThan(0);
      return data !== undefined;
    },
    0.1,
  ));

test("a time of day lies in the day, and reads back the same", () =>
  holds(
    salad("6:30 23:59 12 :00 :60 am pm noon midnight sunset dawn +20m -1h - +", 3, ""),
    (text) => {
      const time = parseTimeOfDay(text);
      if (!time) return false;
      expect(Math.abs(time.offsetMs)).toBeLessThan(dayMs);
      expect(parseTimeOfDay(formatTimeOfDay(time))).toEqual({ ...time, offsetMs: time.offsetMs + 0 });
      return true;
    },
    0.1,
  ));

const values = { tank: 12, "air.value": -4.5, soil: undefined };
const { condition } = fc.letrec((tie) => ({
  condition: fc.oneof(
    { maxDepth: 4 },
    fc
      .tuple(oneOf("tank air.value soil"), oneOf("< <= > >= == !="), fc.integer({ min: -15, max: 15 }))
      .map(([subject, sign, bound]) => {
        const actual = values[subject];
        const order = actual < bound ? "< <= !=" : actual > bound ? "> >= !=" : "<= >= ==";
        // Three-valued logic as numbers: `and` is the least, and `or` the greatest.
        return {
          text: `${subject} ${sign} ${bound}`,
          truth: actual === undefined ? 0.5 : Number(order.split(" ").includes(sign)),
        };
      }),
    fc
      .tuple(oneOf("not ! NOT"), tie("condition"))
      .map(([not, { text, truth }]) => ({ text: `${not} ${text}`, truth: 1 - truth })),
    fc.tuple(tie("condition"), oneOf("and && or ||"), tie("condition")).map(([a, joint, b]) => ({
      text: `(${a.text} ${joint} ${b.text})`,
      truth: Math[["and", "&&"].includes(joint) ? "min" : "max"](a.truth, b.truth),
    })),
  ),
}));
const truthOf = (text) =>
  evaluate(parseCondition(text).expression, (one) => compare(one, values[one.subject]));

test("a condition means what it says", () =>
  holds(condition, ({ text, truth }) => {
    expect(truthOf(text)).toBe(truth === 0.5 ? undefined : truth === 1);
  }));

test("any other condition is read or refused as bad input", () =>
  holds(
    salad("tank tank for is not and or ( ) > == ! 5m \" ' on & . above"),
    (text) => {
      try {
        truthOf(text);
        return true;
      } catch (error) {
        expect(error).toMatchObject({ code: "bad_input" });
      }
    },
    0.02,
  ));

test("YAML reads back as it was written, and anything else is read or refused as a bad config", async () => {
  const file = join(scratchFolder(), "fuzzed.yaml");
  const read = (source) => {
    // Writing over a file makes ext4 flush it.
    rmSync(file, { force: true });
    writeFileSync(file, source);
    return readYaml(file, {}).data;
  };
  const { data } = fc.letrec((tie) => ({
    data: fc.oneof(
      { maxDepth: 3 },
      fc.integer(),
      fc.boolean(),
      fc.string(),
      fc.array(tie("data")),
      fc.dictionary(oneOf("a b 1 on"), tie("data")),
    ),
  }));
  await holds(
    data.filter((value) => !JSON.stringify(value).includes("${")),
    (value) => {
      expect(read(stringify({ key: value }))).toEqual({ key: value });
    },
  );
  await holds(
    salad(`a: b: - ? \n \n\t [ ] { } , &x *x <<: ! !!set | " # --- %YAML \${A} “`),
    (source) => {
      try {
        read(source);
        return true;
      } catch (error) {
        expect(error).toMatchObject({ code: "bad_config" });
      }
    },
    0.1,
  );
});

// Work that grew with the square of the length would not end within the test's time.
test.each(["1", "1.", " ", "1m ", "a", "a@", "a://b:", "-", "mon-", "sunset+"])(
  "a megabyte of %j is read in one pass",
  (piece) => {
    const text = `${piece.repeat(1e6 / piece.length)}!`;
    for (const read of [
      parseDurationMs,
      parseDecimal,
      parseTimeOfDay,
      parseDate,
      parseFlowMlPerSecond,
      parseDays,
    ]) {
      expect(read(text)).toBeUndefined();
    }
    expect(redactPersonal(createRedactor([])(text))).toBe(text);
  },
);
