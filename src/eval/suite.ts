/** Reads a suite of cases and the homes that they are set in. docs/eval.md has the format. */
import { basename, dirname, extname, join } from "node:path";
import { z } from "zod";
import { BridleError, messageOf } from "../core/errors.js";
import { check, describeProblems } from "../core/problems.js";
import { identifier, numeric } from "../core/schemas.js";
import { megabyte } from "../core/size.js";
import { readTextFile } from "../core/text-file.js";
import { kinds } from "../devices/device.js";
import { valueSchema } from "../devices/spec.js";

const suiteBytesMax = 64 * megabyte;
const casesMax = 100_000;
const caseLengthMax = 100_000;
const homeBytesMax = 8 * megabyte;

const state = z.record(z.string(), valueSchema.nullable());
const states = z.record(z.string(), state);
const range = z.strictObject({ gt: numeric(z.number()).optional(), lt: numeric(z.number()).optional() });
const changes = z.record(z.string(), z.record(z.string(), z.union([valueSchema, range])));

const expectation = z.object({
  changes,
  or_nothing: z.boolean().default(false),
  or_changes: z.array(changes).default([]),
  may_change: z.record(z.string(), z.array(z.string())).default({}),
  reply_any: z.array(z.coerce.string()).optional(),
  reply_none: z.array(z.coerce.string()).optional(),
  told: numeric(z.int().min(0)).optional(),
  told_any: z.array(z.coerce.string()).optional(),
});

const step = z.object({
  say: z.string().optional(),
  wait_s: numeric(
    z
      .number()
      .min(0)
      .max(400 * 86_400),
  ).optional(),
  set: states.optional(),
  expect: expectation.optional(),
});

/** The time on the site's wall, whatever zone is written after it. `Date.parse` alone would guess at 10/03/2027. */
const localTime = z
  .string()
  .trim()
  .transform((now) =>
    now.replace(
      /^([\d-]{10})(?:[T ](.{5,15}?)(?:Z|[-+]\d\d:?\d\d)?)?$/,
      (_all, day, time = "00:00") => `${day}T${time}`,
    ),
  )
  .pipe(z.iso.datetime({ local: true, error: "expected a local time such as 2027-03-10T08:00:00" }));

const caseSchema = z.object({
  id: z.coerce.string().optional(),
  lang: z.string().default("en"),
  home: z.string().trim().pipe(identifier),
  area: z.string().nullish(),
  now: localTime.default("2027-03-10T08:00:00"),
  text: z.string().nullish(),
  audio: z.string().optional(),
  setup: states.default({}),
  expect: expectation.optional(),
  // biome-ignore lint/suspicious/noThenProperty: the suite format names it so, and it is a list
  then: z.array(step).optional(),
});

const homeSchema = z.object({
  areas: z
    .array(
      z.object({
        id: z.string(),
        name: z.string(),
        floor: z.string().nullish(),
        aliases: z.array(z.string()).optional(),
      }),
    )
    .default([]),
  devices: z.array(
    z.looseObject({
      id: z.string(),
      kind: z.enum(kinds),
      features: z.array(z.string()).optional(),
      state: state.default({}),
    }),
  ),
});

export type Expectation = z.output<typeof expectation>;
export type CaseStep = z.output<typeof step>;
export type States = z.output<typeof states>;
export type Home = z.output<typeof homeSchema>;
export type Case = Omit<z.output<typeof caseSchema>, "id" | "home"> & {
  id: string;
  home: Home;
  homeFile: string;
  folder: string;
};

export interface Suite {
  name: string;
  cases: Case[];
}

/** Throws `bad_input`, naming the file and the line. */
export function readSuite(file: string, homesFolder = join(dirname(file), "homes")): Suite {
  const homes = new Map<string, Home>();
  const text = readTextFile(file, suiteBytesMax);
  const cases: Case[] = [];
  let lineNumber = 0;
  for (const [, line = ""] of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    const where = `${file}:${++lineNumber}`;
    const refuse = (cause: string) => new BridleError("bad_input", `${where}: ${cause}`);
    if (line.trim() === "") continue;
    if (line.length > caseLengthMax) throw refuse("a case may be at most 100,000 characters long");
    if (cases.length === casesMax) throw refuse("a suite may hold at most 100,000 cases");
    if (!/^\s*\{.*\S/s.test(line))
      throw refuse("expected one whole JSON object on each line, with no list, fence or comment around them");
    const { id = String(lineNumber), ...testCase } = parse(caseSchema, line, () => where);
    if (testCase.text == null && !testCase.audio && !testCase.then)
      throw refuse("text: missing; expected what is said");
    const homeFile = join(homesFolder, `${testCase.home}.json`);
    const home = homes.get(homeFile) ?? readHome(homeFile);
    homes.set(homeFile, home);
    const named = [testCase.setup, ...(testCase.then ?? []).map(({ set }) => set ?? {})].flatMap(Object.keys);
    const stranger = named.find((name) => !home.devices.some((device) => device.id === name));
    if (stranger) throw refuse(`there is no device "${stranger}" in ${homeFile}`);
    cases.push({ ...testCase, id, home, homeFile, folder: dirname(file) });
  }
  if (cases.length === 0) throw new BridleError("bad_input", `${file} holds no cases.`);
  return { name: basename(file, extname(file)), cases };
}

function readHome(file: string): Home {
  const json = readTextFile(file, homeBytesMax);
  const home = parse(homeSchema, json, (offset) =>
    offset ? `${file}:${json.slice(0, offset).split("\n").length}` : file,
  );
  const ids = new Set<string>();
  const twin = home.devices.find(({ id }) => ids.size === ids.add(id).size);
  if (twin) throw new BridleError("bad_input", `${file}: two devices have the id "${twin.id}"`);
  return home;
}

function parse<T>(schema: z.ZodType<T>, json: string, where: (offset?: number) => string): T {
  let data: unknown;
  try {
    data = JSON.parse(json);
  } catch (error) {
    const cause = messageOf(error).replace(/\s+/g, " ");
    throw new BridleError(
      "bad_input",
      `${where(Number(/position (\d+)/.exec(cause)?.[1]))}: not valid JSON: ${cause}`,
    );
  }
  const checked = check(schema, data);
  if (checked.ok) return checked.value;
  throw new BridleError("bad_input", `${where()}: ${describeProblems(checked.problems)}`);
}
