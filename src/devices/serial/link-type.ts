import { defineLink } from "../link.js";
import { options, type SerialOptions, type SerialWiring, wiring } from "./config.js";

export const serialLink = defineLink<SerialOptions, SerialWiring>({
  type: "serial",
  options,
  wiring,
  discovers: () => true,
  checkDevice({ spec }, { protocol }) {
    if (protocol === "bridle" || spec.kind === "sensor" || spec.kind === "binary_sensor") return [];
    return [`A plain serial link only reads. To drive a ${spec.kind}, use the Bridle library in the sketch.`];
  },
  async create(given, devices, host) {
    if (given.protocol === "plain")
      return new (await import("./plain-link.js")).PlainLink(given, devices, host);
    return new (await import("./bridge-link.js")).BridgeLink(given, devices, host);
  },
});
