import type { z } from "zod";
import type { Problem } from "../core/problems.js";
import type { KnownSite } from "../safety/policy-check.js";

/** A top-level key of the config that belongs to a feature. */
export interface ConfigSection<Value = unknown> {
  key: string;
  /** It is given `undefined` when the key is absent. */
  schema: z.ZodType<Value>;
  /** Problems that a schema cannot see. Paths start below `key`. */
  check?(value: Value, site: KnownSite): Problem[];
  /** By id, the role of each caller that it lets in. */
  callers?(value: Value): Record<string, string>;
}

/** What each section's schema made of its key. */
export class SectionValues {
  constructor(private readonly byKey: Record<string, unknown>) {}

  get<Value>({ key }: ConfigSection<Value>): Value {
    return this.byKey[key] as Value;
  }

  /** `given` is written as in the config. */
  set({ key, schema }: ConfigSection, given: unknown): void {
    this.byKey[key] = schema.parse(given);
  }
}
