/** A device as the config declares it or a link announces it, and the `Device` built from that. */
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { messageOf } from "../core/errors.js";
import { duration, flag, listOf, numeric, parseFlag, text } from "../core/schemas.js";
import { parseCondition } from "./condition.js";
import { type Device, type Field, type Kind, kinds, type Policy, type State } from "./device.js";
import { parseFlowMlPerSecond } from "./flow.js";
import { classByName, kindTraits, powerState } from "./kinds.js";
import { convert } from "./units.js";

export const conditionSchema = z.string().transform((source, context) => {
  try {
    return parseCondition(source);
  } catch (error) {
    context.issues.push({ code: "custom", message: messageOf(error), input: source });
    return z.NEVER;
  }
});

const number = numeric(z.number());
export const valueSchema = z.union([z.boolean(), z.number(), z.string().max(255)]);
const stateSchema = z.record(z.string(), valueSchema);

const powerWords = { open: "on", unlocked: "on", closed: "off", close: "off", locked: "off" };

/** "on" or "off" for each way of writing those. Another word comes back in lower case, and anything else as it is. */
export function asPowerWord(input: unknown): unknown {
  const said = typeof input === "string" ? (parseFlag(input) ?? input.toLowerCase()) : input;
  if (typeof said === "boolean") return said ? "on" : "off";
  return Object.entries(powerWords).find(([word]) => word === said)?.[1] ?? said;
}

/** `on`, `off`, `open`, `closed`, `locked` and `unlocked` stand for a whole state; so do fields with values. */
function stateOr<const Words extends string[]>(...words: Words) {
  return z.preprocess(
    asPowerWord,
    z.union([z.enum(["on", "off", ...words]), stateSchema], {
      error: `expected on, off, ${words.join(", ")} or fields such as { position: 20 }`,
    }),
  );
}

const bootState = stateOr("safe", "last", "keep");

const policySchema = z
  .strictObject({
    safe: stateOr("keep"),
    essential: flag,
    on_boot: z.preprocess(
      (input) =>
        input instanceof Object && ("state" in input || "delay" in input) ? input : { state: input },
      z.strictObject({ state: bootState, delay: duration.optional() }),
    ),
    max_on: duration,
    max_per_day: duration,
    min_off: duration,
    requires: listOf(conditionSchema),
    approval: z.preprocess(
      (input) => {
        const needed = typeof input === "string" ? parseFlag(input) : input;
        return typeof needed === "boolean" ? (needed ? "always" : "never") : input;
      },
      z.union([z.enum(["always", "never"]), conditionSchema], {
        error: 'expected always, never or a threshold such as "position > 50" or "for > 5m"',
      }),
    ),
    roles: listOf(text()),
  })
  .partial();

export const specShape = {
  kind: z.enum(kinds),
  name: text(),
  aliases: listOf(text()),
  area: text(),
  class: text(),
  purpose: text(),
  /** The settable fields. */
  features: listOf(text()),
  open_close_only: flag,
  unit: text(20),
  /** Of a climate's target or a number's value, what may be set. Of a sensor, what is possible. */
  min: number,
  max: number,
  step: numeric(z.number().positive()),
  /** Of a select's value or a climate's mode. */
  options: listOf(text()),
  calibration: z.strictObject({ scale: number.default(1), offset: number.default(0) }),
  flow: text().transform((input, context) => {
    const message = "expected a volume in a time, such as 6 l/min";
    const flow = parseFlowMlPerSecond(input);
    if (!flow) context.issues.push({ code: "custom", message, input });
    return flow ?? z.NEVER;
  }),
  stale_after: duration,
  hidden: flag,
  safety: policySchema,
};

export const specSchema = z.strictObject(specShape).partial();

/** Durations are in milliseconds here. `fields` lets a link adjust or add single fields. */
export type DeviceSpec = z.output<typeof specSchema> & { fields?: Record<string, Partial<Field>> };

export function defaultTargetRange(
  unit: string | undefined,
  kind: Kind = "climate",
): { min: number; max: number } {
  const { min = 0, max = 0 } = kindTraits[kind].targetRange ?? {};
  return { min: convert(min, "°C", unit) ?? min, max: convert(max, "°C", unit) ?? max };
}

export function buildDevice(
  id: string,
  link: string,
  spec: DeviceSpec & { kind: Kind },
  origin: "configured" | "discovered",
): Device {
  return {
    id,
    name: spec.name ?? id.replace(/[_.-]+/g, " "),
    aliases: spec.aliases ?? [],
    area: spec.area,
    kind: spec.kind,
    class: spec.class ?? classByName(spec.kind, spec.name ?? id),
    purpose: spec.purpose,
    link,
    fields: fieldsOf(spec),
    hidden: spec.hidden ?? false,
    staleAfterMs: spec.stale_after,
    flowMlPerSecond: spec.flow,
    calibration: spec.calibration,
    safety: buildPolicy(spec, origin),
  };
}

type FieldSpec = { kind: Kind } & Pick<
  DeviceSpec,
  "features" | "unit" | "min" | "max" | "step" | "options" | "fields" | "open_close_only"
>;

const sharedFields = new LRUCache<string, Record<string, Field>>({ max: 256 });

/** A large site has few sorts of device, so those of one sort share their fields. */
function fieldsOf({ kind, features, unit, min, max, step, options, fields, open_close_only }: FieldSpec) {
  const spec = { kind, features, unit, min, max, step, options, fields, open_close_only };
  const key = JSON.stringify(spec);
  const built = sharedFields.get(key) ?? buildFields(spec);
  sharedFields.set(key, built);
  return built;
}

function buildFields(spec: FieldSpec): Record<string, Field> {
  const traits = kindTraits[spec.kind];
  const features = new Set(spec.features ?? traits.features);
  if (traits.actions && features.has(traits.main)) features.add("action");
  const fields: Record<string, Field> = {};
  for (const [name, field] of Object.entries(traits.fields)) {
    const settable = field.settable && features.has(name);
    if (settable || !field.settable || name === traits.main) fields[name] = { ...field, settable };
  }
  const adjust = (name: string, change: Partial<Field>) => {
    const field = fields[name];
    if (field) Object.assign(field, withoutUndefined(change));
  };
  const { unit, min, max, step, options } = spec;
  adjust("current_temperature", { unit: unit ?? "°C" });
  for (const [name, change] of Object.entries(spec.fields ?? {})) {
    fields[name] ??= { ...(traits.fields[name] ?? { type: "any" }), settable: false };
    adjust(name, change);
  }
  for (const name of ["target_temperature", "target_low", "target_high"]) {
    const field = fields[name];
    if (field) fields[name] = { ...defaultTargetRange(unit, spec.kind), unit: "°C", ...field };
    adjust(name, { unit, min, max, step });
  }
  adjust("target_humidity", { min, max, step });
  adjust("mode", { options });
  adjust("value", { unit, min, max, step, options });
  if (spec.open_close_only) adjust("position", { options: [0, 100] });
  for (const field of Object.values(fields)) Object.freeze(field);
  return Object.freeze(fields);
}

function buildPolicy(spec: DeviceSpec & { kind: Kind }, origin: "configured" | "discovered"): Policy {
  const given = spec.safety ?? {};
  const essential = given.essential ?? false;
  const whole = <Word extends string>(state: Word | "on" | "off" | State) =>
    state === "on" || state === "off"
      ? (powerState(spec, state as "on" | "off") ?? {})
      : (state as Word | State);
  const offByDefault =
    given.max_on !== undefined ||
    (origin === "configured" && (spec.kind === "switch" || spec.kind === "valve"));
  const bootsTo = given.on_boot?.state ?? "safe";
  return {
    safe: whole<"keep">(given.safe ?? (offByDefault && !essential ? "off" : "keep")),
    isSafeGiven: given.safe !== undefined,
    essential,
    onBoot: {
      state: bootsTo === "keep" ? {} : whole<"safe" | "last">(bootsTo),
      delayMs: given.on_boot?.delay ?? 0,
    },
    maxOnMs: given.max_on,
    maxPerDayMs: given.max_per_day,
    minOffMs: given.min_off,
    requires: given.requires ?? [],
    approval: given.approval ?? "default",
    roles: given.roles,
  };
}

/** The config's word wins, key by key, over what a link announces. */
export function mergeSpecs(announced: DeviceSpec, configured: DeviceSpec): DeviceSpec {
  // An announced safe state of off would undo what `essential` is for.
  const overruled = configured.safety?.essential ? { safe: undefined } : {};
  return {
    ...announced,
    ...(configured.calibration ? {} : inUnit(announced, configured.unit)),
    ...withoutUndefined(configured),
    safety: { ...announced.safety, ...overruled, ...withoutUndefined(configured.safety ?? {}) },
  };
}

/** Turns a sensor's readings into the unit that its owner asked for, where it announces another. */
function inUnit({ kind, unit: own, min, max }: DeviceSpec, unit: string | undefined): DeviceSpec {
  const [scale, offset] = [convert(1, own, unit, { difference: true }), convert(0, own, unit)];
  if (kind !== "sensor" || scale === undefined || offset === undefined || (scale === 1 && offset === 0))
    return {};
  const [low, high] = [min, max].map((end) => (end === undefined ? undefined : convert(end, own, unit)));
  return { calibration: { scale, offset }, min: low, max: high };
}

function withoutUndefined<T extends object>(object: T): Partial<T> {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as Partial<T>;
}
