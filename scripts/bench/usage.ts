/** What a process uses, as Linux counts it. */
import { readdirSync, readFileSync } from "node:fs";

type Pid = number | undefined;

/** The time that its living threads have spent on a core. */
export function cpuMs(pid: Pid): number {
  const nanosecondsOf = (thread: string) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanosecondsOf(thread), 0) / 1e6;
}

export function residentMb(pid: Pid): number {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1_024;
}

/** Of the process and its children. A page that several processes share counts for each in part. */
export function proportionalMb(pid: Pid): number {
  const kilobytesOf = (each: Pid) =>
    Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${each}/smaps_rollup`, "utf8"))?.[1]);
  return [pid, ...childrenOf(pid)].reduce((sum: number, each) => sum + kilobytesOf(each), 0) / 1_024;
}

export function childrenOf(pid: Pid): number[] {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);
}
