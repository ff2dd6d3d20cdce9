import { createRequire } from "node:module";

export function bridleVersion(): string {
  return createRequire(import.meta.url)("../../package.json").version;
}
