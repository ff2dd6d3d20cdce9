/** The process behind `pullModel`. */
import { installModel } from "./install.js";
import type { ModelEntry } from "./manifest.js";
import { serve } from "./serve.js";

const reportPeriodMs = 100;

serve<{ entry: ModelEntry; folder: string }>(({ entry, folder }, _signal, report) => {
  let reportedAtMs = Number.NEGATIVE_INFINITY;
  return installModel(entry, folder, (progress) => {
    const finished = progress.doneBytes === progress.totalBytes;
    if (!finished && performance.now() - reportedAtMs < reportPeriodMs) return;
    reportedAtMs = performance.now();
    report(progress);
  });
});
