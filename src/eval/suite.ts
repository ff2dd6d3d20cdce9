/** Reads a suite of cases and the homes that they are set in. docs/eval.md has the format. */
import { basename, dirname, extname, join } from "node:path";
import { z } from "zod";
import { BridleError, messageOf } from "../core/errors.js";
import { check, describeProblems } from "../core/problems.js";
import { identifier } from "../core/schemas.js";
import { readTextFile } from "../core/text-file.js";
import { kinds } from "../devices/device.js";
import { valueSchema } from "../devices/spec.js";

const fileBytesMax = 64 * 2 ** 20;

const state = z.record(z.string(), valueSchema.nullable());
const states = z.record(z.string(), state);
const range = z.strictObject({ gt: z.number().optional(), lt: z.number().optional() });
const changes = z.record(z.string(), z.record(z.string(), z.union([valueSchema, range])));

const expectation = z.object({
  changes,
  or_changes: z.array(changes).default([]),
  may_change: z.record(z.string(), z.array(z.string())).default({}),
  reply_any: z.array(z.coerce.string()).optional(),
});

const step = z.object({
  say: z.string().optional(),
  wait_s: z
    .number()
    .min(0)
    .max(400 * 86_400)
    .optional(),
  set: states.optional(),
  expect: expectation.optional(),
});

const caseSchema = z.object({
  id: z.coerce.string(),
  lang: z.string().default("en"),
  home: identifier,
  area: z.string().nullish(),
  now: z
    .string()
    .refine((now) => !Number.isNaN(Date.parse(now)), "expected a local time")
    .default("2027-03-10T08:00:00"),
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
export type Step = z.output<typeof step>;
export type States = z.output<typeof states>;
export type Home = z.output<typeof homeSchema>;
export type Case = Omit<z.output<typeof caseSchema>, "home"> & { home: Home; folder: string };

export interface Suite {
  name: string;
  cases: Case[];
}

/** Throws `bad_input`, naming the file and the line. */
export function readSuite(file: string, homesFolder = join(dirname(file), "homes")): Suite {
  const homes = new Map<string, Home>();
  const cases = readTextFile(file, fileBytesMax)
    .split(/\r\n?|\n/)
    .flatMap((line, index) => {
      if (line.trim() === "") return [];
      const where = `${file}:${index + 1}`;
      const testCase = parse(caseSchema, line, where);
      const homeFile = join(homesFolder, `${testCase.home}.json`);
      const home = homes.get(homeFile) ?? parse(homeSchema, readTextFile(homeFile, fileBytesMax), homeFile);
      homes.set(homeFile, home);
      const named = [testCase.setup, ...(testCase.then ?? []).map(({ set }) => set ?? {})].flatMap(
        Object.keys,
      );
      const stranger = named.find((id) => !home.devices.some((device) => device.id === id));
      if (stranger)
        throw new BridleError("bad_input", `${where}: there is no device "${stranger}" in ${homeFile}`);
      return [{ ...testCase, home, folder: dirname(file) }];
    });
  if (cases.length === 0) throw new BridleError("bad_input", `${file} holds no cases.`);
  return { name: basename(file, extname(file)), cases };
}

function parse<T>(schema: z.ZodType<T>, json: string, where: string): T {
  let data: unknown;
  try {
    data = JSON.parse(json);
  } catch (error) {
    throw new BridleError("bad_input", `${where}: not valid JSON: ${messageOf(error)}`);
  }
  const checked = check(schema, data);
  if (checked.ok) return checked.value;
  throw new BridleError("bad_input", `${where}: ${describeProblems(checked.problems)}`);
}
