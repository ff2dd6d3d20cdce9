/** Home Assistant's discovery messages: one entity, or a device with several. */
import { z } from "zod";
import { messageOf } from "../../../core/errors.js";
import { cleanName } from "../../clean-name.js";
import { classByName } from "../../kinds.js";
import {
  buildEntity,
  commonKeys,
  type EntityConfig,
  isMqttKind,
  kindReaders,
  type MqttKind,
} from "../build-entity.js";
import type { Entity } from "../entity.js";
import { invalid, key } from "../kinds/keys.js";
import { longKey } from "./abbreviations.js";
import { type Found, fullName, isObject, parseObject } from "./found.js";
import { discoveredId, idPart } from "./ids.js";

type Keys = Record<string, unknown>;

export const triggerComponent = "device_automation";

const componentsMax = 500;
/** What is inherited is read once for each component, and a base is copied into each topic. */
const inheritedCharactersMax = 1_000_000;
const baseLengthMax = 256;
const needsCode = "It needs a code, which Bridle does not keep.";
const inherited = /^(availability.*|payload_(not_)?available|command_topic|state_topic|qos|device|~)$/;
const nullable = ["name", "payload_open", "payload_close", "payload_stop"];
const schemas = new Map<MqttKind, z.ZodType<EntityConfig>>();

/** `path` is the topic's node id, if any, and object id. Throws when the message as a whole is unusable. */
export function readAnnouncement(component: string, path: string[], text: string): Found[] {
  const root = expand(parseObject(text));
  if (root.migrate_discovery) return [];
  if (component !== "device") return [find(component, path, root)];
  if (!isObject(root.components)) throw new Error("It has no components.");
  const components = Object.entries(root.components);
  if (components.length > componentsMax) throw new Error(`It has over ${componentsMax} components.`);
  const common = Object.entries(root).filter(([key]) => inherited.test(key));
  if (JSON.stringify(common).length * components.length > inheritedCharactersMax) {
    throw new Error("Its components inherit too much.");
  }
  const triggers: Keys[] = [];
  const entities = components.flatMap(([name, given]) => {
    const own = isObject(given) ? expand(given) : {};
    // A component with nothing but its platform is a removal.
    if (typeof own.platform !== "string" || Object.keys(own).length === 1) return [];
    const hasOwnAvailability = "availability" in own || "availability_topic" in own;
    const shared = common.filter(([key]) => !(hasOwnAvailability && /^availability(_topic)?$/.test(key)));
    const keys = { ...Object.fromEntries(shared), ...own };
    if (own.platform !== triggerComponent) return [find(own.platform, [...path, name], keys)];
    triggers.push(keys);
    return [];
  });
  return [...entities, ...remoteOf(path, triggers)];
}

/** `text` is a JSON list of the `device_automation` messages of one remote. */
export function readRemote(path: string[], text: string): Found[] {
  return remoteOf(path, (JSON.parse(text) as Keys[]).map(expand));
}

/** Each way of pressing a remote is announced by itself. Together they are one device, whose value is the last press. */
function remoteOf(path: string[], given: Keys[]): Found[] {
  const triggers = given.filter((keys) => !keys.migrate_discovery).map((keys) => withBase(keys, keys["~"]));
  return triggers[0] ? [find("event", path, { name: null, device: triggers[0].device, triggers })] : [];
}

function expand(given: Keys): Keys {
  const keys: Keys = Object.create(null);
  for (const [short, value] of Object.entries(given)) {
    const name = longKey(short);
    const isUnset = value === null ? !nullable.includes(name) : value === "" && name.endsWith("topic");
    if (isUnset) continue;
    // Home Assistant turns a payload option into text as Python does.
    const isWord = typeof value === "boolean" && /^(payload|state_)/.test(name);
    keys[name] = isWord ? (value ? "True" : "False") : value;
  }
  return keys;
}

function withBase(keys: Keys, base: unknown): Keys {
  if (typeof base !== "string") return keys;
  if (base.length > baseLengthMax) invalid(`Its base topic has over ${baseLengthMax} characters.`);
  for (const [name, value] of Object.entries(keys)) {
    if (name.endsWith("topic") && typeof value === "string") keys[name] = value.replace(/^~|~$/g, () => base);
  }
  return keys;
}

function find(kind: string, path: string[], keys: Keys): Found {
  const id = discoveredId(idPart(kind), ...path);
  if (!isMqttKind(kind)) {
    const name = fullName(cleanName(Object(keys.device).name), cleanName(keys.name));
    return { id, name, unsupported: `Bridle has no devices of the kind ${idPart(kind)}.` };
  }
  try {
    withBase(keys, keys["~"]);
    keys.availability &&= [keys.availability]
      .flat()
      .map((item) => (isObject(item) ? withBase(expand(item), keys["~"]) : item));
    const entity = buildEntity(kind, parseKeys(kind, keys));
    Object.assign(entity.spec, describe(entity, path, keys));
    if (keys.code_format) {
      entity.plan = () => invalid(needsCode);
      entity.defects.push(needsCode);
    }
    const identity =
      keys.unique_id && JSON.stringify([kind, keys.unique_id, keys.state_topic, keys.command_topic]);
    return { id, entity, identity: identity ? String(identity) : undefined };
  } catch (error) {
    return { id, problem: messageOf(error) };
  }
}

function parseKeys(kind: MqttKind, keys: Keys): EntityConfig {
  const schema = schemas.get(kind) ?? z.object({ ...kindReaders[kind].shape, ...commonKeys });
  schemas.set(kind, schema);
  const { data, error } = schema.safeParse(keys);
  const issue = error?.issues[0];
  return data ?? invalid(`Its ${issue?.path.join(".")} is not valid: ${issue?.message}.`);
}

function describe({ spec, plan }: Entity, path: string[], keys: Keys) {
  const device = isObject(keys.device) ? keys.device : {};
  const deviceName = cleanName(device.name);
  const deviceClass = cleanName(keys.device_class)?.toLowerCase();
  // With no name, a sensor goes by what it measures. A name of null means the device's own.
  const isNamedByClass = !("name" in keys) && /sensor|number|button/.test(spec.kind);
  const own = cleanName(keys.name) ?? (isNamedByClass ? deviceClass?.replaceAll("_", " ") : undefined);
  const name = fullName(deviceName, own) ?? cleanName(path.at(-1)?.replaceAll("_", " "));
  const isDisabled = key.flag.safeParse(keys.enabled_by_default).data === false;
  // A child lock guards a device's own buttons, so it must not be counted among the door locks.
  const isChildLock =
    spec.kind === "lock" && /(child|key|button|panel)[ _-]?lock/i.test(`${own} ${path.at(-1)}`);
  return {
    name,
    // An output's own name is an alias only if it has several words, since one word would fit too many devices.
    aliases: plan && own?.includes(" ") && own !== name ? [own] : undefined,
    area: cleanName(device.suggested_area ?? device.sa),
    class: isChildLock ? "child_lock" : (deviceClass ?? classByName(spec.kind, name)),
    hidden:
      isChildLock || keys.entity_category === "config" || keys.entity_category === "diagnostic" || isDisabled,
  };
}
