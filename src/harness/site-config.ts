/** The `links`, `areas` and `devices` of the config, whose schemas depend on each other. */
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Clock } from "../core/clock.js";
import { check, type Path, type Problem, suggest } from "../core/problems.js";
import { flag, identifier, listOf, text } from "../core/schemas.js";
import type { Area, Device, Kind } from "../devices/device.js";
import { kindTraits } from "../devices/kinds.js";
import type { LinkType } from "../devices/link.js";
import { type DeviceConfig, devicesMax, type LinkConfig } from "../devices/links.js";
import { DeviceRegistry } from "../devices/registry.js";
import { buildDevice, type DeviceSpec, specSchema } from "../devices/spec.js";
import { checkPolicy, type KnownSite } from "../safety/policy-check.js";

export interface SiteConfig {
  links: Record<string, LinkConfig>;
  areas: Area[];
  devices: Record<string, DeviceConfig>;
}

const entries = z.record(identifier, z.unknown()).default({});
const areaSchema = z
  .strictObject({ name: text().optional(), floor: text().optional(), aliases: listOf(text()).default([]) })
  .prefault({});

const placementShape = { link: text().optional(), exclude: flag.optional() };

export const siteKeys = ["links", "areas", "devices"] as const;

/** Areas and devices as one schema each, for editors. `readSite` checks more than these can say. */
export function siteShape(types: LinkType[]) {
  const wiring = Object.fromEntries(types.map(({ type, wiring }) => [type, wiring.optional()]));
  return {
    areas: z.record(identifier, areaSchema).optional(),
    devices: z.record(identifier, specSchema.extend({ ...wiring, ...placementShape })).optional(),
  };
}

export function readSite(raw: Record<string, unknown>, types: LinkType[], problems: Problem[]): SiteConfig {
  const take = <T>(schema: z.ZodType<T>, input: unknown, path: Path): T | undefined => {
    const checked = check(schema, input, path);
    if (!checked.ok) problems.push(...checked.problems);
    return checked.ok ? checked.value : undefined;
  };
  const section = (key: (typeof siteKeys)[number]) => {
    take(entries, raw[key], [key]);
    return raw[key] instanceof Object && !Array.isArray(raw[key]) ? Object.entries(raw[key]) : [];
  };
  const site: SiteConfig = { links: {}, areas: [], devices: {} };

  const typeByLink = new Map<string, LinkType | undefined>();
  for (const [name, given] of section("links")) {
    const path = ["links", name];
    const head = take(z.looseObject({ type: z.enum(types.map(({ type }) => type)) }), given, path);
    const type = types.find((candidate) => candidate.type === head?.type);
    typeByLink.set(name, type);
    if (!head || !type) continue;
    const { type: _type, ...rest } = head;
    const options = take(type.options, rest, path);
    if (options !== undefined) site.links[name] = { type, options };
  }

  for (const [id, given] of section("areas")) {
    const area = take(areaSchema, given, ["areas", id]);
    if (area) site.areas.push({ ...area, id, name: area.name ?? id.replaceAll("_", " ") });
  }

  const wiringKeys = Object.fromEntries(types.map(({ type }) => [type, z.unknown().optional()]));
  const deviceSchema = specSchema.extend({
    ...wiringKeys,
    ...placementShape,
  });
  const linkNames = [...typeByLink.keys()];
  const discovers = Object.values(site.links).some(({ type, options }) => type.discovers?.(options));
  const devices = section("devices");
  if (devices.length > devicesMax)
    problems.push({ path: ["devices"], message: `expected at most ${devicesMax} devices` });
  for (const [id, given] of devices.slice(0, devicesMax)) {
    const path = ["devices", id];
    const complain = (message: string, ...keys: string[]) =>
      problems.push({ path: [...path, ...keys], message });
    const entry = take(deviceSchema, given ?? {}, path);
    const loose: Record<string, unknown> = Object(given);
    const link =
      loose.link === undefined
        ? loose.kind && linkNames.length === 1
          ? linkNames[0]
          : undefined
        : String(loose.link);
    const type = link === undefined ? undefined : typeByLink.get(link);
    if (link !== undefined && !typeByLink.has(link))
      complain(`there is no link "${link}"; ${suggest(link, linkNames)}`, "link");
    if (link === undefined && loose.kind) {
      complain(
        linkNames.length > 0
          ? `say which link it is on: ${linkNames.join(", ")}`
          : "it needs a link; declare one under links",
      );
    }
    if (!loose.kind && !discovers && linkNames.every((name) => name in site.links)) {
      complain("it needs a kind, such as switch or sensor");
    }
    for (const other of types) {
      if (loose[other.type] === undefined || other === type) continue;
      if (type)
        complain(`the link "${link}" is of type ${type.type}, so this key does not apply`, other.type);
      else if (!loose.kind) complain("a device with wiring of its own needs a kind", other.type);
    }
    const wiring =
      type && loose.kind ? take(type.wiring, loose[type.type] ?? {}, [...path, type.type]) : undefined;
    if (!entry) continue;

    const spec: DeviceSpec = Object.fromEntries(
      Object.entries(entry).filter(([key]) => key in specSchema.shape),
    );
    site.devices[id] = { spec, link, wiring, exclude: entry.exclude };
    const { kind } = spec;
    if (!kind) continue;
    for (const [key, message] of specProblems({ ...spec, kind })) complain(message, key);
    const options = link === undefined ? undefined : site.links[link]?.options;
    if (!type || wiring === undefined || options === undefined) continue;
    for (const message of type.checkDevice?.({ id, spec: { ...spec, kind }, wiring }, options) ?? []) {
      complain(message, type.type);
    }
  }
  return site;
}

function specProblems({ kind, features = [], min, max }: DeviceSpec & { kind: Kind }): [string, string][] {
  const { fields } = kindTraits[kind];
  const settable = Object.keys(fields).filter((name) => fields[name]?.settable);
  const problems = features
    .filter((feature) => !settable.includes(feature))
    .map((feature): [string, string] => [
      "features",
      `a ${kind} has no "${feature}"; ${suggest(feature, settable)}`,
    ]);
  if (min !== undefined && max !== undefined && min > max)
    problems.push(["min", `got ${min}, which is above max`]);
  return problems;
}

/** The site as it will be before any link has spoken, for checks that look across devices. */
export function previewSite(
  site: SiteConfig,
  clock: Clock,
): { registry: DeviceRegistry; discovers: boolean } {
  const registry = new DeviceRegistry(clock);
  for (const area of site.areas) registry.putArea(area);
  for (const [id, { spec, link = "", exclude }] of Object.entries(site.devices)) {
    if (!spec.kind || exclude) continue;
    // A link may add features that its wiring implies, so none is ruled out here.
    const features = spec.features ?? Object.keys(kindTraits[spec.kind].fields);
    registry.put(buildDevice(id, link, { ...spec, kind: spec.kind, features }, "configured"));
  }
  return {
    registry,
    discovers: Object.values(site.links).some(({ type, options }) => type.discovers?.(options)),
  };
}

/** Whether both configs reach this device by the same link and wiring. */
export function reachesAlike(
  before: SiteConfig,
  after: SiteConfig,
  device: Pick<Device, "id" | "link">,
): boolean {
  const route = ({ links, devices }: SiteConfig) => {
    const { spec, wiring, exclude, link = device.link } = devices[device.id] ?? {};
    return [links[link]?.type.type, links[link]?.options, link, spec?.kind, wiring, exclude ?? false];
  };
  return isDeepStrictEqual(route(before), route(after));
}

const adviceByLinkType: Record<string, string> = {
  mqtt: "if it announces itself over MQTT only when asked, set birth: true on its link",
  home_assistant: "if it is in Home Assistant, check that it has this id there and is exposed to Assist",
};

/** The entries that amend a device which no link has brought. */
export function unannounced({ devices, links }: SiteConfig, registry: DeviceRegistry): Problem[] {
  return Object.entries(devices).flatMap(([id, { exclude, link }]) => {
    if (exclude || registry.device(id)) return [];
    const advice = Object.entries(links).flatMap(([name, { type, options }]) =>
      (link ?? name) === name && type.discovers?.(options) ? (adviceByLinkType[type.type] ?? []) : [],
    );
    const message = ["no link has announced it; check the id with `bridle devices`", ...new Set(advice)];
    return [{ path: ["devices", id], message: message.join(", and ") }];
  });
}

export function wiringProblems({ devices, links }: SiteConfig, known: KnownSite): Problem[] {
  return Object.entries(devices).flatMap(([id, { link = "", wiring }]) => {
    const type = wiring && known.registry.device(id) ? links[link]?.type : undefined;
    const found = type?.checkNames?.(id, wiring, known) ?? [];
    return found.map(({ path, message }) => ({
      path: ["devices", id, String(type?.type), ...path],
      message,
    }));
  });
}

export function policyProblems(known: KnownSite): Problem[] {
  return known.registry.devices().flatMap((device) =>
    checkPolicy(device, known).map(({ key, message }) => ({
      path: ["devices", device.id, "safety", key],
      message,
    })),
  );
}
