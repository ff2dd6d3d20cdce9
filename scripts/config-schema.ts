/** Prints the config's JSON Schema, for editors. `npm run schema` stores it as config/schema.json. */
import { z } from "zod";
import { inputJsonSchema } from "../src/core/json-schema.js";
import { features } from "../src/create-runtime.js";
import { configShape } from "../src/harness/config.js";
import { builtInLinkTypes } from "../src/harness/link-types.js";
import { siteShape } from "../src/harness/site-config.js";

const loose = (schema: z.ZodType) => inputJsonSchema(schema, { loose: true });
const featureShape = Object.fromEntries(features.map(({ key, schema }) => [key, schema]));
const { required: _all, ...schema } = loose(
  z.strictObject({ ...configShape, ...siteShape(builtInLinkTypes), ...featureShape }),
);

const links = builtInLinkTypes.map(({ type, options }) => {
  const { $schema: _dialect, properties, required = [], ...rest } = loose(options);
  return { ...rest, properties: { type: { const: type }, ...properties }, required: ["type", ...required] };
});

console.log(
  JSON.stringify({
    ...schema,
    title: "Bridle config",
    properties: { ...schema.properties, links: { type: "object", additionalProperties: { anyOf: links } } },
    patternProperties: { "^x-": {} },
  }),
);
