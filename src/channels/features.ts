import type { Feature } from "../harness/feature.js";
import { httpFeature } from "./http/feature.js";

/** In the order in which they start. */
export const channelFeatures: Feature[] = [httpFeature];
