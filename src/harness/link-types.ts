import { thermostatLink } from "../automation/control/thermostat-link.js";
import { boardLink } from "../devices/board/link-type.js";
import { homeAssistantLink } from "../devices/home-assistant/link-type.js";
import type { LinkType } from "../devices/link.js";
import { modbusLink } from "../devices/modbus/link-type.js";
import { mqttLink } from "../devices/mqtt/link-type.js";
import { serialLink } from "../devices/serial/link-type.js";
import { simLink } from "../devices/sim/link-type.js";

export const builtInLinkTypes: LinkType[] = [
  simLink,
  mqttLink,
  homeAssistantLink,
  serialLink,
  modbusLink,
  boardLink,
  thermostatLink,
];
