import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { getPriority } from "node:os";
import { afterEach, expect, test, vi } from "vitest";
import { cpuWaitMs } from "../../src/inference/cpu-wait.js";
import { packagePath } from "../../src/inference/package-root.js";
import { Supervisor, type SupervisorOptions } from "../../src/inference/supervisor.js";

vi.mock("../../src/inference/cpu-wait.js", () => ({ cpuWaitMs: vi.fn(() => 0) }));

const silenceMaxMs = 50_000;
const options = {
  scriptPath: packagePath("test/inference/scripted-child.mjs"),
  label: "The child",
  loadRequest: "load",
  silenceMaxMs,
};
let supervisor: Supervisor;
const supervise = (more?: Partial<SupervisorOptions>) => {
  supervisor = new Supervisor({ ...options, ...more });
};
const useFakeTimeouts = () => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
// In a container nothing may collect an orphan, which then stays listed as a zombie.
const isRunning = (pid: number) =>
  existsSync(`/proc/${pid}`) && !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));

afterEach(async () => {
  vi.useRealTimers();
  await supervisor?.close();
});

test("it loads on demand, once, at a lower priority, and close ends it", async () => {
  supervise();
  expect(supervisor.status.state).toBe("unloaded");
  const [pid, again] = await Promise.all([supervisor.call<number>("pid"), supervisor.call("pid")]);
  expect(again).toBe(pid);
  expect(getPriority(pid)).toBe(Math.min(19, getPriority() + 10));
  await supervisor.close();
  expect(isRunning(pid)).toBe(false);
  await expect(supervisor.call("pid")).rejects.toThrow("was shut down");
});

test("a crash fails the call with its cause, and the process comes back by itself", async () => {
  supervise();
  const pid = await supervisor.call("pid");
  await expect(supervisor.call("crash")).rejects.toThrow("The child stopped (exit code 3).");
  await vi.waitUntil(() => supervisor.status.state === "ready" && supervisor.pid !== pid, 30_000);
  expect(await supervisor.call("pid")).toBe(supervisor.pid);
});

test("an error in a call leaves the process running", async () => {
  supervise();
  const pid = await supervisor.call("pid");
  await expect(supervisor.call("throw")).rejects.toThrow("bad weights");
  expect(await supervisor.call("pid")).toBe(pid);
});

test("a load that keeps failing is held back, and tried again later", async () => {
  useFakeTimeouts();
  supervise({ loadRequest: "throw" });
  await expect(supervisor.load()).rejects.toThrow(/^bad weights$/);
  await expect(supervisor.load()).rejects.toThrow(/^bad weights$/);
  await expect(supervisor.load()).rejects.toThrow("will try it again");
  expect(supervisor.status).toEqual({ state: "crashed", detail: "bad weights" });
  vi.advanceTimersByTime(1000);
  expect(supervisor.status.state).toBe("loading");
});

test("a hung process is killed and replaced", async () => {
  useFakeTimeouts();
  supervise();
  const child = await supervisor.load();
  const hung = child.call("hang");
  vi.advanceTimersByTime(silenceMaxMs);
  await expect(hung).rejects.toThrow("hung for 50 s");
  await child.exited;
  expect(await supervisor.call("pid")).not.toBe(child.pid);
});

test("time spent waiting for a CPU does not count as a hang", async () => {
  useFakeTimeouts();
  supervise();
  const child = await supervisor.load();
  const hung = child.call("hang");
  for (const spells of [1, 2, 2]) vi.mocked(cpuWaitMs).mockReturnValueOnce(spells * silenceMaxMs);
  vi.advanceTimersByTime(3 * silenceMaxMs);
  await expect(hung).rejects.toThrow("hung for 150 s");
});

test("slow work that reports is not taken for a hang", async () => {
  useFakeTimeouts();
  supervise();
  const onProgress = () => queueMicrotask(() => vi.advanceTimersByTime(silenceMaxMs * 0.4));
  const child = await supervisor.load();
  const slow = child.call("slow", { onProgress });
  vi.advanceTimersByTime(silenceMaxMs * 0.9);
  expect(await slow).toBe(child.pid);
});

test("an abort reaches the process, which goes on to the next call", async () => {
  supervise();
  const pid = await supervisor.call("pid");
  const aborter = new AbortController();
  const waiting = supervisor.call("wait for abort", {
    signal: aborter.signal,
    onProgress: () => aborter.abort(),
  });
  await expect(waiting).rejects.toMatchObject({ name: "AbortError" });
  expect(await supervisor.call("pid")).toBe(pid);
});

test("an abort does not wait for a load", async () => {
  supervise({ loadRequest: "hang" });
  const aborter = new AbortController();
  const waiting = supervisor.call("pid", { signal: aborter.signal });
  aborter.abort();
  await expect(waiting).rejects.toMatchObject({ name: "AbortError" });
});

test("an idle process is unloaded, and loaded again when asked", async () => {
  supervise({ idleUnloadMs: 1 });
  const pid = await supervisor.call<number>("pid");
  await vi.waitUntil(() => !isRunning(pid), 30_000);
  expect(supervisor.status.state).toBe("unloaded");
  expect(await supervisor.call("pid")).not.toBe(pid);
});

test("a busy process dies when its parent is killed", async () => {
  const script = `
    const { Child } = await import(${JSON.stringify(packagePath("dist/inference/child.js"))});
    const child = new Child(${JSON.stringify(options)});
    await child.call("wait for abort", { onProgress: () => console.log(String(child.pid)) });`;
  const parent = spawn(process.execPath, ["--input-type=module", "--eval", script]);
  const pid = Number(await once(parent.stdout, "data"));
  expect(isRunning(pid)).toBe(true);
  parent.kill("SIGKILL");
  await vi.waitUntil(() => !isRunning(pid), 30_000);
});
