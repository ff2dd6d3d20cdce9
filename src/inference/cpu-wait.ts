import { readdirSync, readFileSync } from "node:fs";

/** How long a process's threads have been ready to run with no CPU to run on. Zero where the system does not say. */
export function cpuWaitMs(pid: number | undefined): number {
  try {
    const waitNs = (thread: string) =>
      Number(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8").split(" ")[1]);
    return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + waitNs(thread), 0) / 1e6;
  } catch {
    return 0;
  }
}
