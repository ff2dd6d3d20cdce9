/** From Home Assistant's keys to an entity, whether the config or a discovery message gave them. */
import { z } from "zod";
import { listOf, numeric } from "../../core/schemas.js";
import { filterSchema } from "../../mqtt/topics.js";
import type { Kind } from "../device.js";
import type { Availability, Entity } from "./entity.js";
import { alarmKind, lockKind, sirenKind } from "./kinds/alarms.js";
import { climateKind, humidifierKind, waterHeaterKind } from "./kinds/climate.js";
import { eventKind } from "./kinds/events.js";
import { fanKind } from "./kinds/fan.js";
import { type Config, type KindReader, key } from "./kinds/keys.js";
import { lightKind } from "./kinds/light.js";
import { coverKind, valveKind } from "./kinds/openings.js";
import * as simple from "./kinds/simple.js";
import { meaningOf, type Payload } from "./payload.js";
import { describeTemplateError, templateOf } from "./template/template.js";

export const kindReaders = {
  light: lightKind,
  switch: simple.switchKind,
  fan: fanKind,
  cover: coverKind,
  valve: valveKind,
  lock: lockKind,
  climate: climateKind,
  vacuum: simple.vacuumKind,
  number: simple.numberKind,
  select: simple.selectKind,
  button: simple.buttonKind,
  sensor: simple.sensorKind,
  binary_sensor: simple.binarySensorKind,
  humidifier: humidifierKind,
  water_heater: waterHeaterKind,
  siren: sirenKind,
  scene: simple.sceneKind,
  alarm_control_panel: alarmKind,
  event: eventKind,
} satisfies Partial<Record<Kind, KindReader>>;

export type MqttKind = keyof typeof kindReaders;

export function isMqttKind(name: unknown): name is MqttKind {
  return typeof name === "string" && Object.hasOwn(kindReaders, name);
}

const availabilityWords = { payload_available: key.word, payload_not_available: key.word };
export const availabilityItemKeys = {
  topic: filterSchema,
  value_template: key.template,
  ...availabilityWords,
};

export const commonKeys = {
  availability: listOf(z.object(availabilityItemKeys))
    .refine((items) => items.length <= 16, "expected at most 16 topics")
    .optional(),
  availability_topic: key.state,
  availability_template: key.template,
  availability_mode: z.enum(["all", "any", "latest"]).optional(),
  ...availabilityWords,
  optimistic: key.flag,
  qos: numeric(z.literal([0, 1, 2])).optional(),
};

export type EntityConfig = Config<typeof commonKeys> & Record<string, unknown>;

/** `config` has passed `commonKeys` and the kind's shape. Throws a `bad_config` error. */
export function buildEntity(kind: MqttKind, config: EntityConfig): Entity {
  const behaviour = kindReaders[kind].build(config as never);
  const { plan } = behaviour;
  return {
    ...behaviour,
    spec: { ...behaviour.spec, kind },
    plan: plan && config.optimistic ? (order) => ({ ...plan(order), expect: {} }) : plan,
    commandTopic: typeof config.command_topic === "string" ? config.command_topic : undefined,
    qos: config.qos ? 1 : 0,
    availability: availabilityOf(config),
    defects: [config, ...(config.availability ?? [])].flatMap(templateDefects),
  };
}

function templateDefects(config: Record<string, unknown>): string[] {
  return Object.entries(config).flatMap(([name, source]) => {
    const defect = name.endsWith("_template") && typeof source === "string" && templateOf(source).defect;
    return defect ? [`Its ${name} ${describeTemplateError(defect)}.`] : [];
  });
}

function availabilityOf(config: EntityConfig): Availability | undefined {
  const { availability_topic: topic, payload_available, payload_not_available } = config;
  const value_template = config.availability_template;
  const single = topic ? [{ topic, value_template, payload_available, payload_not_available }] : [];
  const sources = [...single, ...(config.availability ?? [])].map((item) => {
    const words: [string, boolean][] = [
      [item.payload_available ?? "online", true],
      [item.payload_not_available ?? "offline", false],
    ];
    const read = (payload: Payload) =>
      meaningOf(payload.through(item.value_template, { orText: true }), words);
    return { topic: item.topic, read };
  });
  return sources.length > 0 ? { mode: config.availability_mode ?? "latest", sources } : undefined;
}
