import { observabilityShape } from "../observability/config.js";
import { talkFeature, workspaceFeature } from "./agent-features.js";
import { automationFeatures } from "./automation-feature.js";
import { defineFeature, type Feature } from "./feature.js";
import { memoryFeature } from "./memory-feature.js";
import { metricsFeature } from "./metrics-feature.js";
import { alertsSection } from "./sections.js";
import { historyFeature, uplinkFeature } from "./telemetry-features.js";

const alertsFeature = defineFeature({
  ...alertsSection,
  outlastsSafety: true,
  async create(config, runtime) {
    if (!config.webhook && !config.mqtt && !config.ping) return undefined;
    const { alertDelivery } = await import("../observability/alert-delivery.js");
    const { name: siteName, resolvePath } = runtime.config;
    return alertDelivery(config, { ...runtime.parts, siteName, resolvePath });
  },
});

const traceExport = defineFeature({
  key: "otlp",
  schema: observabilityShape.otlp,
  async create(config, runtime) {
    if (!config) return undefined;
    const { OtlpExporter } = await import("../observability/otlp.js");
    return new OtlpExporter(config, runtime.config.name, runtime.parts);
  },
});

/** In the order in which they start. Channels are listed in `channels/features.ts`. */
export const coreFeatures: Feature[] = [
  historyFeature,
  uplinkFeature,
  alertsFeature,
  traceExport,
  metricsFeature,
  memoryFeature,
  ...automationFeatures,
  workspaceFeature,
  talkFeature,
];
