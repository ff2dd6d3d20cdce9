import { defineFeature } from "../../harness/feature.js";
import { httpSection } from "./config.js";

export const httpFeature = defineFeature({
  ...httpSection,
  serves: true,
  // The stop must still be reachable while outputs are being sent safe.
  outlastsSafety: true,
  async create(config, runtime) {
    const { HttpServer } = await import("./server.js");
    return new HttpServer(config, runtime);
  },
});
