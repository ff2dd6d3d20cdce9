import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "../../dist/inference/serve.js";

serve(async (request, signal, report) => {
  if (request === "crash") process.exit(3);
  if (request === "throw") throw new Error("bad weights");
  if (request === "hang") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  if (request === "wait for abort") {
    // Holds the process open, as native work does.
    setInterval(() => {}, 1000);
    report();
    await once(signal, "abort");
  }
  for (let beat = 0; request === "slow" && beat < 2; beat++) {
    report();
    await sleep(200);
  }
  return process.pid;
});
