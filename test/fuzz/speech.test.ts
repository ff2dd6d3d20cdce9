import fc from "fast-check";
import { expect, test } from "vitest";
import { Calendar } from "../../src/automation/calendar.js";
import { readExact } from "../../src/language/read/exact.js";
import { formatRequest, parseLine } from "../../src/language/read/line.js";
import { readPeriod } from "../../src/language/read/period.js";
import { symbolsOf } from "../../src/language/read/symbols.js";
import { readTiming } from "../../src/language/read/times.js";
import { catalogueOf } from "../../src/language/resolve/catalogue.js";
import { toWords } from "../../src/language/words.js";
import { setInput } from "../../src/tools/calls.js";
import { languageOf, makeSite } from "../language/sites.js";
import { holds, oneOf, salad } from "./holds.js";

const numbersIn = (data) =>
  data instanceof Object ? Object.values(data).flatMap(numbersIn) : typeof data === "number" ? [data] : [];
const phrase = (leads, rest) => fc.tuple(oneOf(leads), salad(rest, 4)).map((parts) => parts.join(" "));

test("a spoken time holds only times that exist", () =>
  holds(
    phrase(
      "at in for every until between on from after",
      "six twenty half quarter past to and an am pm 6:30 25:61 o'clock minutes hours days noon sunset before tomorrow monday weekdays march 31st morning night",
    ),
    (text) => {
      const line = symbolsOf(toWords(text));
      const timing = line && readTiming(line);
      if (!timing) return false;
      expect(numbersIn(timing).filter((number) => !Number.isFinite(number))).toEqual([]);
      for (const { hour = 0, minutes = 0 } of [...timing.times, timing.end ?? {}]) {
        // "Ten past" is an offset, which adds to any minutes that follow it.
        expect(hour >= 0 && hour <= 24 && Math.abs(minutes) < 120, JSON.stringify(timing)).toBe(true);
      }
      return true;
    },
    0.03,
  ));

test("a past period is between two dates, in order", () =>
  holds(
    fc.tuple(
      phrase(
        "last past since between on at in this yesterday from",
        "hours days week month year night morning ago and to am pm 3:15 monday march 30th 2026 2027-02-30 midnight weekend",
      ),
      fc.integer({ min: Date.UTC(2027, 0), max: Date.UTC(2029, 0) }),
      oneOf("UTC Europe/Lisbon America/Santiago Australia/Lord_Howe"),
    ),
    ([text, wallMs, zone]) => {
      const period = readPeriod(symbolsOf(toWords(text)) ?? "", wallMs, new Calendar({ timezone: zone }));
      if (!period) return false;
      // One that has not begun is answered as such.
      if (period.fromMs <= wallMs) expect(period.toMs).toBeGreaterThanOrEqual(period.fromMs);
      expect(new Date(period.fromMs).getTime() + new Date(period.toMs).getTime()).not.toBeNaN();
      return true;
    },
    0.03,
  ));

test("an exact form moves only what was named, with valid calls, and never past a word that it does not know", () => {
  const devices = {
    kiln: ["switch", "Kiln"],
    hoist: ["cover", "Hoist"],
    beacon: ["light", "Beacon", undefined, { features: ["on", "brightness"] }],
  };
  const site = makeSite({}, devices);
  const setsFor = (text) => {
    const clause = readExact(toWords(text), text, catalogueOf(site, "en"));
    return (
      (clause &&
        languageOf(site)
          .resolve([clause], text, {})
          .calls?.filter(({ tool }) => tool === "set")) ||
      []
    );
  };
  const command = fc.tuple(
    fc.constantFrom("turn on", "switch off", "open", "set", "dim", "run", "stop"),
    oneOf("kiln hoist beacon"),
    fc.option(
      salad("and the kiln hoist beacon to by for % percent seconds minutes please on off half now", 4),
      { nil: "", freq: 3 },
    ),
  );
  return holds(
    fc.tuple(command, fc.nat()),
    ([parts, place]) => {
      const text = parts.join(" ");
      const sets = setsFor(text);
      for (const { input } of sets) {
        // A time of thirty digits is for the executor to refuse.
        expect(setInput.safeParse({ ...input, for: undefined }).error).toBeUndefined();
        expect(text).toContain(input.device);
      }
      const words = text.split(" ");
      expect(setsFor(words.toSpliced(place % (words.length + 1), 0, "zorkmid").join(" "))).toEqual([]);
      return sets.length > 0;
    },
    0.1,
  );
});

test("a model's line is a problem, or a request that reads back the same", () =>
  holds(
    phrase("on off set none", "lamp ~ = @ ; water on for \n"),
    (line) => {
      const parsed = parseLine(line);
      if (parsed.ok)
        expect(formatRequest(parseLine(formatRequest(parsed.request)).request)).toBe(
          formatRequest(parsed.request),
        );
      return parsed.ok;
    },
    0.1,
  ));
