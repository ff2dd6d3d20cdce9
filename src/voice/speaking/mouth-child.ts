/** The process that makes speech. It is not the one that hears, so that "stop" is heard while it works. */
import { serve } from "../../inference/serve.js";
import { releaseMemorySoon } from "../onnx/memory.js";
import { loadPiper } from "./piper.js";

export type MouthRequest = { paths: string[]; threads: number } | { clause: string };

let speak: Awaited<ReturnType<typeof loadPiper>>;

serve<MouthRequest>(async (request) => {
  if ("clause" in request) return speak(request.clause).finally(releaseMemorySoon);
  speak = await loadPiper(request.paths, request.threads);
  // Shows at once whether espeak-ng is there, and pages in the code.
  await speak("Ready.");
  releaseMemorySoon();
});
