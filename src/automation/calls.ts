/** What callers ask of automations, and what they get back. Whoever speaks to people words these. */
import { BridleError, type ErrorCode } from "../core/errors.js";
import type { Problem } from "../core/problems.js";

export type Refusal =
  | { code: "too_long"; device: string; limitMs: number }
  | { code: "no_flow"; device: string }
  | { code: "bad_value"; device: string; field?: string }
  | { code: "no_sun" }
  /** The day, or its `until`, is over. */
  | { code: "passed" }
  | { code: "configured"; id: string }
  | { code: "not_yours"; id: string; author: string }
  /** It acts while something holds, so it cannot be run now. */
  | { code: "is_level"; id: string }
  | { code: "invalid"; problems: Problem[] };

const errorCodes: Partial<Record<Refusal["code"], ErrorCode>> = {
  configured: "forbidden",
  not_yours: "forbidden",
};

/** The message is for programs and the config, and `refusal` for whoever words a reply. */
export class Refused extends BridleError {
  constructor(
    readonly refusal: Refusal,
    message: string,
  ) {
    super(errorCodes[refusal.code] ?? "bad_input", message);
  }
}
