/** A device of Bridle's as a Home Assistant discovery message. */
import type { Device, Kind } from "../../devices/device.js";

export interface DeviceTopics {
  /** One retained JSON object with every field. */
  state: string;
  set(field: string): string;
}

/** Home Assistant rejects a whole entity over a class that it does not know, or a unit that does not suit it. */
const knownClasses: Partial<Record<Kind, RegExp>> = {
  sensor: /^(temperature °[CF]|(humidity|moisture|battery) %|voltage V|current A|power W|illuminance lx)$/,
  binary_sensor: /^(door|window|motion|moisture|smoke|gas|occupancy|opening|problem|vibration) $/,
  cover: /^(awning|blind|curtain|damper|door|garage|gate|shade|shutter|window) $/,
  valve: /^(water|gas) $/,
  switch: /^outlet $/,
};

const unbounded = 1e9;
const stepMin = 0.001;

/** Home Assistant reads None as unknown. */
const field = (name: string) => `{{ value_json.get('${name}') }}`;
const words = (name: string, yes: string, no: string) =>
  `{{ {true: '${yes}', false: '${no}'}.get(value_json.get('${name}')) }}`;

/** Undefined for a kind that Home Assistant's MQTT integration lacks. */
export function describe(device: Device, topics: DeviceTopics): object | undefined {
  const keys = keysOf(device, topics);
  const isKnownClass = knownClasses[device.kind]?.test(`${device.class} ${device.fields.value?.unit ?? ""}`);
  return keys && { ...keys, device_class: isKnownClass ? device.class : undefined };
}

function keysOf({ kind, fields }: Device, { state: state_topic, set }: DeviceTopics): object | undefined {
  const power = words("on", "ON", "OFF");
  const { value, position, target_temperature: target } = fields;
  const single = { state_topic, value_template: field("value"), unit_of_measurement: value?.unit };
  const commanded = (name: string, prefix: string, template: string) =>
    fields[name]?.settable && {
      [`${prefix}_command_topic`]: set(name),
      [`${prefix}_state_topic`]: state_topic,
      [`${prefix}_${template}`]: field(name),
    };
  const running = kind === "climate" ? "auto" : "eco";
  const opening = {
    state_topic,
    command_topic: set("position"),
    value_template: "{{ {none: none, 0: 'closed'}.get(value_json.get('position'), 'open') }}",
    payload_open: "100",
    payload_close: "0",
  };
  switch (kind) {
    case "sensor":
      return { ...single, state_class: value?.unit ? "measurement" : undefined };
    case "binary_sensor":
      return { state_topic, value_template: power };
    case "switch":
      return { state_topic, value_template: power, command_topic: set("on") };
    case "light":
      return {
        ...{ state_topic, state_value_template: power, command_topic: set("on"), brightness_scale: 100 },
        ...commanded("brightness", "brightness", "value_template"),
        brightness_value_template: fields.brightness && "{{ value_json.get('brightness', 0) }}",
      };
    case "fan":
      return {
        ...{ state_topic, state_value_template: power, command_topic: set("on") },
        ...commanded("speed", "percentage", "value_template"),
      };
    case "lock":
      return {
        ...{
          state_topic,
          value_template: words("locked", "LOCKED", "UNLOCKED"),
          command_topic: set("locked"),
        },
        ...{ payload_lock: "true", payload_unlock: "false" },
      };
    case "cover":
      return {
        ...opening,
        payload_stop: null,
        ...(!position?.options && {
          position_topic: state_topic,
          position_template: "{{ value_json.get('position', '') }}",
          set_position_topic: set("position"),
        }),
      };
    case "valve":
      if (position?.options) return opening;
      return {
        state_topic,
        command_topic: set("position"),
        value_template: field("position"),
        reports_position: true,
      };
    case "climate":
    case "water_heater":
      return {
        ...{
          current_temperature_topic: state_topic,
          current_temperature_template: field("current_temperature"),
        },
        ...commanded("target_temperature", "temperature", "state_template"),
        ...{ min_temp: target?.min, max_temp: target?.max, temp_step: target?.step },
        temperature_unit: target?.unit?.endsWith("F") ? "F" : "C",
        modes: fields.mode?.options ?? ["off", running],
        ...(commanded("mode", "mode", "state_template") || {
          mode_command_topic: set("on"),
          mode_command_template: "{{ 'OFF' if value == 'off' else 'ON' }}",
          mode_state_topic: state_topic,
          mode_state_template: words("on", running, "off"),
        }),
      };
    case "vacuum":
      return {
        state_topic,
        command_topic: set("action"),
        supported_features: ["start", "stop", "return_home"],
      };
    case "number":
      // Home Assistant would take a missing range for 0 to 100, and rejects the entity over a finer step.
      return {
        ...single,
        command_topic: set("value"),
        min: value?.min ?? -unbounded,
        max: value?.max ?? unbounded,
        step: Math.max(value?.step ?? 0, stepMin),
      };
    case "select":
      return { ...single, command_topic: set("value"), options: value?.options ?? [] };
    case "button":
      return { command_topic: set("press"), payload_press: "true" };
    case "scene":
      return { command_topic: set("press"), payload_on: "true" };
    case "siren":
      return {
        ...{
          state_topic,
          state_value_template: power,
          command_topic: set("on"),
          command_template: "{{ value }}",
        },
        ...{ support_duration: false, support_volume_set: false },
      };
    case "humidifier":
      return {
        ...{ state_topic, state_value_template: power, command_topic: set("on") },
        ...commanded("target_humidity", "target_humidity", "state_template"),
        ...{ min_humidity: fields.target_humidity?.min, max_humidity: fields.target_humidity?.max },
      };
    case "alarm_control_panel":
      return {
        ...{ state_topic, value_template: field("value"), code_arm_required: false },
        ...{ command_topic: set("action"), command_template: "{{ action | lower }}" },
      };
    // The state topic is retained and repeated, and each repeat would be taken for a press.
    case "event":
    case "media_player":
      return undefined;
  }
}
