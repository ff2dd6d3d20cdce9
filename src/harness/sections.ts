/** The keys of the config that several features read. */
import { talkSchema } from "../agent/config.js";
import { locationSchema } from "../automation/calendar.js";
import { checkTogether, togetherSchema } from "../automation/together.js";
import { observabilityShape } from "../observability/config.js";

export const locationSection = { key: "location", schema: locationSchema };
export const togetherSection = { key: "together", schema: togetherSchema, check: checkTogether };
export const talkSection = { key: "talk", schema: talkSchema };
export const alertsSection = { key: "alerts", schema: observabilityShape.alerts };
