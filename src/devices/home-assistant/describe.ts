import type { HassEntity } from "home-assistant-js-websocket";
import { cleanName } from "../clean-name.js";
import type { Kind } from "../device.js";
import { classByName } from "../kinds.js";

export const nameOf = ({ entity_id: id, attributes }: HassEntity) =>
  cleanName(attributes.friendly_name) ?? id.slice(id.indexOf(".") + 1).replaceAll("_", " ");

/** Many a garage door is filed as a plain door, and a new name must not take its guard away. */
export function classOf(kind: Kind, state: HassEntity): string | undefined {
  const given = cleanName(state.attributes.device_class)?.toLowerCase();
  if (given && given !== "door") return given;
  return classByName(kind, nameOf(state)) ?? classByName(kind, state.entity_id) ?? given;
}

/** The entities that a group or a scene moves. */
export function membersOf(state: HassEntity | null | undefined): string[] {
  const members: unknown = state?.attributes.entity_id ?? state?.attributes.group_entities;
  return Array.isArray(members) ? members.map(String) : [];
}
