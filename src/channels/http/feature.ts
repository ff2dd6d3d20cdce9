import { z } from "zod";
import { listOf, numeric, text } from "../../core/schemas.js";
import { defineFeature } from "../../harness/feature.js";

const schema = z
  .strictObject({
    host: text().default("127.0.0.1"),
    /** Public names that it answers to, as behind a proxy. */
    hosts: listOf(text()).default([]),

    port: numeric(z.int().min(0).max(65_535)).default(8787),
  })
  .prefault({});

export type HttpConfig = z.output<typeof schema>;

export const httpFeature = defineFeature({
  key: "http",
  schema,
  serves: true,
  // The stop must still be reachable while outputs are being sent safe.
  outlastsSafety: true,
  async create(config, runtime) {
    const { HttpServer } = await import("./server.js");
    return new HttpServer(config, runtime);
  },
});
