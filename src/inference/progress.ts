/** One step of getting a model ready, for a progress bar. */
export interface ModelProgress {
  /** `waiting` is for another process that is fetching the same model, and has no sizes. */
  stage: "waiting" | "downloading" | "checking" | "converting";
  file: string;
  doneBytes: number;
  totalBytes: number;
}

export type OnProgress = (progress: ModelProgress) => void;

export function describeProgress({ stage, file, doneBytes, totalBytes }: ModelProgress): string {
  if (stage === "waiting") return "waiting for another Bridle that is fetching it";
  return `${stage} ${file}, ${Math.floor((100 * doneBytes) / totalBytes)}%`;
}
