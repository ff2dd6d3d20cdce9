import { parseArgs } from "node:util";
import { BridleError, messageOf } from "../core/errors.js";

export const stringOption = { type: "string" } as const;
export const flagOption = { type: "boolean" } as const;

type Option = typeof stringOption | typeof flagOption;
type Values<Options> = {
  [Name in keyof Options]?: Options[Name] extends typeof flagOption ? boolean : string;
};

/** Every command takes `--config`. */
export function readOptions<const Options extends Record<string, Option>>(
  args: string[],
  options: Options,
  positionalsMax = 0,
): { values: Values<Options> & { config?: string }; positionals: string[] } {
  try {
    const config = { type: "string", short: "c" } as const;
    const parsed = parseArgs({ args, options: { ...options, config }, allowPositionals: true });
    const extra = parsed.positionals[positionalsMax];
    if (extra !== undefined) throw new Error(`Unexpected argument '${extra}'`);
    return { values: parsed.values as Values<Options>, positionals: parsed.positionals };
  } catch (error) {
    throw new BridleError("bad_input", `${messageOf(error).split(". ")[0]}. See bridle --help.`);
  }
}

/** Names and replies may come from anyone on a broker, and must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, " ");
}

export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => printable(cell).replaceAll("\n", " ")));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
  );
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
