import { type Kind, kinds } from "../device.js";

/** Bridle's kinds have the names of Home Assistant's domains. These domains behave as one of them. */
const alike: Partial<Record<Kind, string[]>> = {
  switch: ["input_boolean"],
  number: ["input_number"],
  select: ["input_select"],
  button: ["input_button"],
  scene: ["script"],
  binary_sensor: ["schedule"],
  sensor: ["person", "device_tracker", "weather", "sun", "counter"],
};

const kindsByDomain = new Map(
  kinds.flatMap((kind) => [kind, ...(alike[kind] ?? [])].map((domain) => [domain, kind] as const)),
);

export const isEntityId = (id: string) => /^[a-z\d_]+\.[a-z\d_]+$/.test(id);

export const domainNameOf = (entityId: string) => entityId.slice(0, entityId.indexOf("."));

export const kindOf = (entityId: string) => kindsByDomain.get(domainNameOf(entityId));
