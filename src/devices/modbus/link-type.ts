import { defineLink } from "../link.js";
import { isTcp } from "../serial/wire.js";
import { type ModbusOptions, options } from "./config.js";
import { type ModbusWiring, problemsWith, wiringSchema } from "./point.js";

export const modbusLink = defineLink<ModbusOptions, ModbusWiring>({
  type: "modbus",
  options,
  wiring: wiringSchema,
  checkDevice(device, { path, framing, unit }) {
    const isRtu = framing === "rtu" || !isTcp(path);
    const isBroadcast = isRtu && (device.wiring.unit ?? unit) === 0;
    return [
      ...problemsWith(device),
      ...(isBroadcast ? ["On RTU, unit 0 is every unit at once. Give its own number."] : []),
    ];
  },
  create: async (given, devices, host) =>
    new (await import("./modbus-link.js")).ModbusLink(given, devices, host),
});
