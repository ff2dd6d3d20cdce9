import type { Feature } from "../harness/feature.js";
import { homeAssistantFeature } from "./home-assistant/feature.js";
import { httpFeature } from "./http/feature.js";
import { remoteFeature } from "./remote/feature.js";
import { voiceFeature } from "./voice/feature.js";
import { wyomingFeature } from "./wyoming/feature.js";

/** In the order in which they start. */
export const channelFeatures: Feature[] = [
  httpFeature,
  homeAssistantFeature,
  remoteFeature,
  voiceFeature,
  wyomingFeature,
];
