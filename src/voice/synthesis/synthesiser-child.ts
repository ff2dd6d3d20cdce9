/** The process that makes speech. It is not the one that hears, so that "stop" is heard while it works. */
import { setImmediate as flush } from "node:timers/promises";
import { serve } from "../../inference/serve.js";
import { releaseMemory, releaseMemorySoon } from "../onnx/memory.js";
import { loadPiper } from "./piper.js";

export type SynthesiserRequest = { paths: string[]; threads: number } | { clause: string };

let speak: Awaited<ReturnType<typeof loadPiper>>;

/** A clause's sound comes back as progress, a piece at a time. */
serve<SynthesiserRequest>(async (request, _signal, report) => {
  if ("paths" in request) speak = await loadPiper(request.paths, request.threads);
  // Loading speaks one word, to find a missing espeak-ng early and to warm the code up.
  for await (const sound of speak("clause" in request ? request.clause : "Ready.")) {
    report(sound);
    await flush();
  }
  if ("paths" in request) releaseMemory();
  else releaseMemorySoon();
});
