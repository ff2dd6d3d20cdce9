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
      const oneForAList =
        strict.type === "array" && strict.items instanceof Object ? [strict.items as typeof strict] : [];
      jsonSchema.anyOf = [
        strict,
        ...oneForAList,
        { type: "string" },
        { type: "number" },
        { type: "boolean" },
      ];
    },
  });
}
