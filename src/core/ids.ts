import { randomUUID } from "node:crypto";

/** Short enough to type, as in `bridle trace run-3f9a1c0b52e7`. */
export function newId(prefix: string): string {
  return `${prefix}-${randomUUID().slice(-12)}`;
}
