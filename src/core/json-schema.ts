import { z } from "zod";

/** What may be written, as JSON Schema. A `loose` one also takes `${VAR}`, `yes` and the like where the schema reads them. */
export function inputJsonSchema(schema: z.ZodType, { loose = false } = {}): z.core.JSONSchema.BaseSchema {
  return z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      if (!loose || def.type !== "pipe" || def.in._zod.def.type !== "transform") return;
      const strict = { ...jsonSchema };
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      const item = strict.items instanceof Object ? (strict.items as typeof strict) : {};
      // One item may stand for a list, and a list of names for a map.
      const shorthand = strict.type === "array" ? item : { type: "array" as const };
      jsonSchema.anyOf = [strict, shorthand, { type: "string" }, { type: "number" }, { type: "boolean" }];
    },
  });
}
