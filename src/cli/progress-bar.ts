import type { ModelProgress, OnProgress } from "../inference/progress.js";

export interface ProgressBar {
  update: OnProgress;
  /** Clears the bar, so that whatever is printed next starts on a clean line. */
  finish(): void;
}

type Output = Pick<NodeJS.WriteStream, "write"> & { isTTY?: boolean; columns?: number };

const barCells = 20;
const clearLine = "\r\x1b[K";

/** On a terminal, one line that redraws itself. In a log, a line for each quarter of each step. */
export function createProgressBar(output: Output = process.stderr): ProgressBar {
  let shown = "";
  return {
    update(progress) {
      const share = progress.totalBytes > 0 ? Math.min(1, progress.doneBytes / progress.totalBytes) : 0;
      const line = output.isTTY
        ? `${bar(share)} ${describe(progress, share)}`.slice(0, (output.columns || 80) - 1)
        : describe(progress, Math.floor(share * 4) / 4);
      if (line !== shown) output.write(output.isTTY ? clearLine + line : `${line}\n`);
      shown = line;
    },
    finish() {
      if (output.isTTY && shown) output.write(clearLine);
      shown = "";
    },
  };
}

function bar(share: number): string {
  return `[${"#".repeat(Math.round(share * barCells)).padEnd(barCells, "-")}]`;
}

function describe({ stage, file, totalBytes }: ModelProgress, share: number): string {
  if (stage === "waiting") return "Waiting for another Bridle that is fetching the model";
  const percent = String(Math.floor(share * 100)).padStart(3);
  return `${percent}% of ${megabytes(totalBytes)}, ${stage} ${file}`;
}

export function megabytes(bytes: number): string {
  return `${Math.ceil(bytes / 1e6)} MB`;
}
