import { fileURLToPath } from "node:url";

/** A path inside Bridle's package, the same whether this code runs from src/ or from dist/. */
export function packagePath(relative: string): string {
  return fileURLToPath(new URL(`../../${relative}`, import.meta.url));
}
