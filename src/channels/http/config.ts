import { z } from "zod";
import { listOf, numeric, text } from "../../core/schemas.js";

const httpSchema = z
  .strictObject({
    host: text().default("127.0.0.1"),
    /** Public names that it answers to, as behind a proxy. */
    hosts: listOf(text()).default([]),
    port: numeric(z.int().min(0).max(65_535)).default(8787),
  })
  .prefault({});

export type HttpConfig = z.output<typeof httpSchema>;

export const httpSection = { key: "http", schema: httpSchema };
