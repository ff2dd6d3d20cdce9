import { Automations } from "../automation/automations.js";
import { Calendar, type Location, locationSchema } from "../automation/calendar.js";
import { checkDefinition } from "../automation/check.js";
import { automationsSchema } from "../automation/config.js";
import type { Ask } from "../automation/parts.js";
import { automateTool, sceneTool } from "../automation/tools.js";
import { BridleError } from "../core/errors.js";
import { newId } from "../core/ids.js";
import { defineFeature } from "./feature.js";
import type { Runtime } from "./runtime.js";

export const locationFeature = defineFeature({
  key: "location",
  schema: locationSchema,
  create: () => undefined,
});

/** A turn that may only read, so that an answer can choose a branch and never move anything by itself. */
function askThrough(runtime: Runtime): Ask {
  return async ({ text, signal }) => {
    const caller = { id: "automation", role: "viewer", channel: "automation" };
    const session = newId("step");
    const cancel = () => runtime.cancel(session, caller);
    signal.addEventListener("abort", cancel);
    const { reply, stopReason } = await runtime
      .ask({ text, caller, session })
      .finally(() => signal.removeEventListener("abort", cancel));
    if (stopReason !== "done") throw new BridleError("model_unavailable", `I got no answer: ${reply}`);
    return reply;
  };
}

export const automationFeature = defineFeature({
  key: "automations",
  schema: automationsSchema,
  check: (configured, site) =>
    Object.entries(configured).flatMap(([id, { definition }]) =>
      checkDefinition(definition, site).map(({ path, message }) => ({ path: [id, ...path], message })),
    ),
  create(configured, runtime) {
    const { config } = runtime;
    const calendar = new Calendar(config.features.location as Location);
    const automations = new Automations(
      { ...runtime.parts, calendar, ask: askThrough(runtime), isMock: config.tools.mock },
      configured,
    );
    runtime.addTool(sceneTool(automations));
    runtime.addTool(automateTool(automations));
    return { automations, start: () => automations.engine.start(), stop: () => automations.engine.stop() };
  },
});
