import { z } from "zod";
import { defineLink } from "../link.js";
import { wiring } from "./config.js";
import { SimLink } from "./sim-link.js";

export const simLink = defineLink({
  type: "sim",
  options: z.strictObject({}),
  wiring,
  create: (_options, devices, host) => new SimLink(devices, host),
});
