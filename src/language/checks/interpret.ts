import type { Action } from "../action.js";
import { type Hearing, resolve } from "../resolver/resolve.js";
import type { Understanding } from "../understanding.js";

export function interpret(actions: Action[], hearing: Hearing, _shortlist?: string[]): Understanding {
  return resolve(actions, hearing);
}
