import { featuresOf } from "../../translation.js";
import { type Domain, supports } from "./domain.js";

const can = { pause: 4, stop: 8, returnHome: 16, start: 8_192 };

export const vacuum: Domain = {
  spec(entity) {
    const actions = featuresOf({
      start: supports(entity, can.start),
      stop: supports(entity, can.stop | can.pause | can.returnHome),
      return_to_base: supports(entity, can.returnHome),
    });
    return actions.length > 0 ? { fields: { action: { options: actions } } } : { features: [] };
  },
  // Some makers pause where others stop, and either must confirm a stop.
  read: ({ state }) => ({ activity: state === "paused" ? "idle" : state }),
  plan({ set: { activity } }, entity) {
    if (activity === "cleaning") return { calls: [["start"]], expect: { activity } };
    const stops = activity === "idle" && supports(entity, can.stop | can.pause);
    const service = stops ? (supports(entity, can.stop) ? "stop" : "pause") : "return_to_base";
    if (entity.state === "docked") return { calls: [], expect: { activity: "docked" } };
    return { calls: [[service]], expect: { activity: stops ? "idle" : "returning" } };
  },
};
