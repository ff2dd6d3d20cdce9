/** The `mqtt:` key of a device in the config. */
import { z } from "zod";
import { messageOf } from "../../core/errors.js";
import { listOf } from "../../core/schemas.js";
import type { WiredDevice } from "../link.js";
import {
  availabilityItemKeys,
  buildEntity,
  commonKeys,
  type EntityConfig,
  isMqttKind,
  kindReaders,
} from "./build-entity.js";
import type { Entity } from "./entity.js";
import { invalid, key } from "./kinds/keys.js";
import { lightKeysBySchema } from "./kinds/light.js";

const keysOfAnyKind: z.ZodRawShape = Object.assign(
  {},
  ...Object.values(kindReaders).map(({ shape }) => shape),
);

export const wiringSchema: z.ZodType<EntityConfig> = z.strictObject({
  ...keysOfAnyKind,
  ...commonKeys,
  availability: listOf(z.strictObject(availabilityItemKeys)).optional(),
  retain: key.flag.refine(
    (retain) => !retain,
    "Bridle never retains a command, because the device would act on it again at every reconnect. Remove this key",
  ),
});

export function configuredEntity({ spec, wiring }: WiredDevice<EntityConfig>): Entity {
  const { kind, unit, options } = spec;
  if (!isMqttKind(kind)) invalid(`An mqtt link has no ${kind} devices.`);
  const fromSpec = { unit_of_measurement: unit, temperature_unit: unit, options, modes: options };
  return buildEntity(kind, { ...fromSpec, ...wiring });
}

export function checkConfigured(device: WiredDevice<EntityConfig>): string[] {
  try {
    const entity = configuredEntity(device);
    const { kind, features = [] } = device.spec;
    const isMute = entity.feeds.length === 0 && entity.spec.features?.length === 0;
    const unwired = features.filter((feature) => entity.spec.features?.includes(feature) === false);
    return [
      ...strayKeys(device),
      ...entity.defects,
      ...(isMute ? [`It needs the topics of a ${kind} under mqtt:.`] : []),
      ...unwired.map((feature) => `It has no command topic for its feature ${feature}.`),
    ];
  } catch (error) {
    return [...strayKeys(device), messageOf(error)];
  }
}

function strayKeys({ spec: { kind }, wiring }: WiredDevice<EntityConfig>): string[] {
  if (!isMqttKind(kind)) return [];
  const schema = (wiring.schema ?? "basic") as keyof typeof lightKeysBySchema;
  const own = Object.keys(
    kind === "light" ? { schema, ...lightKeysBySchema[schema] } : kindReaders[kind].shape,
  );
  const what = kind === "light" ? `light with the ${schema} schema` : kind;
  return Object.keys(wiring)
    .filter((name) => !own.includes(name) && !(name in commonKeys) && name !== "retain")
    .map((name) => `${name} does not apply to a ${what}, which takes ${own.join(", ")}.`);
}
