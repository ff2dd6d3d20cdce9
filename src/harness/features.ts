import { observabilityShape } from "../observability/config.js";
import { defineFeature, type Feature } from "./feature.js";

const alertDelivery = defineFeature({
  key: "alerts",
  schema: observabilityShape.alerts,
  outlastsSafety: true,
  async create(config, runtime) {
    if (!config.webhook && !config.mqtt && !config.ping) return undefined;
    const { deliverAlerts } = await import("../observability/alert-delivery.js");
    const { name: siteName, resolvePath } = runtime.config;
    return { stop: deliverAlerts(config, { ...runtime.parts, siteName, resolvePath }) };
  },
});

/** In the order in which they start. Channels are listed in `channels/features.ts`. */
export const coreFeatures: Feature[] = [alertDelivery];
