/** Composes each folder's schema into the one config, and reports every problem at once. */

import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { minuteMs } from "../core/duration.js";
import { BridleError } from "../core/errors.js";
import { check, describeProblems, type Path, type Problem, secretKey, suggest } from "../core/problems.js";
import { duration, flag, identifier, numeric, text } from "../core/schemas.js";
import { SimulatedClock } from "../core/simulated-clock.js";
import type { LinkType } from "../devices/link.js";
import type { DeviceRegistry } from "../devices/registry.js";
import { locales } from "../language/packs.js";
import { observabilityShape } from "../observability/config.js";
import { pipelineSchema } from "../pipeline/config.js";
import { safetyShape } from "../safety/config.js";
import { checkCondition, type KnownSite } from "../safety/policy-check.js";
import { builtInRoles } from "../safety/roles.js";
import { toolsShape } from "../tools/tool.js";
import { type ConfigSection, SectionValues } from "./config-section.js";
import {
  policyProblems,
  previewSite,
  readSite,
  type SiteConfig,
  siteKeys,
  unannounced,
  wiringProblems,
} from "./site-config.js";

const count = (max: number) => numeric(z.int().min(1).max(max));

export const configShape = {
  name: identifier.default("bridle"),
  data: text(4_096).default("./data"),
  language: z.enum(locales).default("en"),
  model: z.preprocess(
    (input) => (input instanceof Object ? input : { use: input }),
    z.strictObject({
      use: text(4_096).default("default"),
      trusted: flag.optional(),
      threads: count(64).optional(),
      unload_after: duration.optional(),
    }),
  ),
  clock: z.strictObject({ trusted: flag.optional() }).prefault({}),
  callers: z
    .record(
      identifier.refine(
        (name) => name !== "owner" && name !== "bridle",
        "that name is taken by Bridle itself",
      ),
      z.strictObject({
        role: text(),
        token: text(512).pipe(
          z.string().regex(/^\S{12,}$/, "expected at least 12 characters, and no spaces"),
        ),
      }),
    )
    .default({}),
  admission: z
    .strictObject({
      burst: count(1e6).default(60),
      per_second: numeric(z.number().positive()).default(5),
      queue: count(10_000).default(64),
      turn_timeout: duration.default(minuteMs),
    })
    .prefault({}),
  pipeline: pipelineSchema,
  log: observabilityShape.log,
  retention: observabilityShape.retention,
  ...safetyShape,
  ...toolsShape,
};

export interface Config extends z.output<z.ZodObject<typeof configShape>>, SiteConfig {
  file?: string;
  /** What the file held. */
  text?: string;
  /** A link may announce devices that the config does not declare. */
  discovers: boolean;
  /** What is wrong with it, given that these are all the devices that there are. */
  problemsAt(registry: DeviceRegistry): Problem[];
  features: SectionValues;
  roleNames: string[];
  /** By id, the role of each caller that a channel lets in. */
  channelRoles: Record<string, string>;
  /** Every value that must never reach a reply or a log. */
  secretValues: string[];
  /** Paths are relative to the config file. */
  resolvePath(path: string): string;
  /** For problems found later, such as in a layer's file. It names the line where it can. */
  error(problems: Problem[]): BridleError;
}

export interface Extensions {
  linkTypes: LinkType[];
  features: ConfigSection[];
}

/** `source` is a YAML file's path, or the same data as an object. Throws `bad_config`. */
export async function loadConfig(
  source: string | object,
  { linkTypes, features }: Extensions,
  cacheFolder?: string,
  text?: string,
): Promise<Config> {
  const file = typeof source === "string" ? resolve(source) : undefined;
  const yaml =
    typeof source === "string"
      ? (await import("../core/yaml.js")).readYaml(source, process.env, cacheFolder, text)
      : undefined;
  const error = yaml?.error ?? ((all: Problem[]) => new BridleError("bad_config", describeProblems(all)));
  const data = yaml ? yaml.data : source;
  if (!(data instanceof Object) || Array.isArray(data)) {
    throw error([{ path: [], message: "expected keys with values, such as devices:" }]);
  }
  const raw = data as Record<string, unknown>;
  const problems: Problem[] = [];

  // Key by key, so that a fault under one does not hide the checks across the others.
  const readKeys = (schemas: [string, z.ZodType][]) =>
    Object.fromEntries(
      schemas.flatMap(([key, schema]) => {
        const checked = check(schema, raw[key], [key]);
        if (!checked.ok) problems.push(...checked.problems);
        return checked.ok ? [[key, checked.value]] : [];
      }),
    );
  const core = readKeys(Object.entries(configShape)) as Partial<z.output<z.ZodObject<typeof configShape>>>;
  const featureConfigs = readKeys(features.map(({ key, schema }) => [key, schema]));
  const knownKeys = [...Object.keys(configShape), ...siteKeys, ...features.map(({ key }) => key)];
  for (const key of Object.keys(raw).filter(
    (given) => !knownKeys.includes(given) && !given.startsWith("x-"),
  )) {
    problems.push({ path: [key], message: `unknown key; ${suggest(key, knownKeys)}` });
  }
  const site = readSite(raw, linkTypes, problems);

  const roleNames = [...new Set([...Object.keys(builtInRoles), ...Object.keys(Object(raw.roles))])];
  const preview = previewSite(site, new SimulatedClock());
  // A device that failed its own checks is missing from the preview, and must not be reported again as unknown.
  const isWhole = Object.keys(Object(raw.devices)).every((id) => id in site.devices);
  const problemsAcross = (registry: DeviceRegistry, discovers: boolean): Problem[] => {
    const known = { registry, discovers, roles: roleNames };
    const ofFeatures = features
      .filter(({ key }) => key in featureConfigs)
      .flatMap(({ key, check }) =>
        (check?.(featureConfigs[key], known) ?? []).map(({ path, message }) => ({
          path: [key, ...path],
          message,
        })),
      );
    return [
      ...policyProblems(known),
      ...wiringProblems(site, known),
      ...rightsProblems(core, known),
      ...ofFeatures,
    ];
  };
  const { discovers } = preview;
  problems.push(...problemsAcross(preview.registry, discovers || !isWhole));

  const unset = yaml?.problems ?? [];
  const isAboutUnset = ({ path }: Problem) => unset.some((other) => samePath(other.path, path));
  if (unset.length + problems.length > 0)
    throw error([...unset, ...problems.filter((problem) => !isAboutUnset(problem))]);

  const whole = core as Required<typeof core>;
  const resolvePath = (path: string) =>
    resolve(file ? dirname(file) : ".", path.replace(/^~(?=\/)/, homedir()));
  return {
    ...whole,
    ...site,
    file,
    text: yaml?.text,
    discovers,
    problemsAt: (registry) => [...unannounced(site, registry), ...problemsAcross(registry, false)],
    data: resolvePath(whole.data),
    features: new SectionValues(featureConfigs),
    roleNames,
    channelRoles: Object.assign(
      Object.create(null),
      ...features.map(({ key, callers }) => callers?.(featureConfigs[key])),
    ),
    secretValues: secretsIn(raw),
    resolvePath,
    error,
  };
}

function rightsProblems({ callers = {}, roles = {}, stop }: Partial<Config>, known: KnownSite): Problem[] {
  const problems: Problem[] = [];
  const add = (message: string, ...path: Path) => problems.push({ path, message });
  const tokens = new Set([process.env.BRIDLE_TOKEN]);
  for (const [name, { role, token }] of Object.entries(callers)) {
    if (!known.roles.includes(role))
      add(`there is no role "${role}"; ${suggest(role, known.roles)}`, "callers", name, "role");
    if (tokens.has(token)) add("another caller has the same token", "callers", name, "token");
    tokens.add(token);
  }
  if ("owner" in roles) add("the owner's rights cannot be changed", "roles", "owner");
  const ids = known.registry.devices().map(({ id }) => id);
  for (const [name, { devices = [] }] of Object.entries(roles)) {
    for (const id of devices.filter((given) => !known.discovers && !ids.includes(given))) {
      add(`there is no device "${id}"; ${suggest(id, ids)}`, "roles", name, "devices");
    }
  }
  for (const message of stop?.when ? checkCondition(stop.when, known) : []) add(message, "stop", "when");
  return problems;
}

function samePath(a: Path, b: Path): boolean {
  return a.join("\0") === b.join("\0");
}

function secretsIn(value: unknown, isSecret = false): string[] {
  if (!(value instanceof Object)) return isSecret && value !== undefined ? [String(value)] : [];
  return Object.entries(value).flatMap(([key, item]) =>
    key === "devices"
      ? []
      : secretsIn(
          item,
          isSecret || (secretKey.test(key) && (key === "secrets" || !(item instanceof Object))),
        ),
  );
}
