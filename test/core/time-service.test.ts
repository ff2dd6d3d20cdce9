import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { TimeService } from "../../src/core/time-service.js";
import { scratchFolder } from "../support/folder.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("a clock chip or timesyncd's mark is trusted, and a service that only runs is not", () => {
  const states = [
    {},
    { "sys/class/rtc/rtc0/hctosys": "0\n" },
    { "sys/class/rtc/rtc0/hctosys": "1\n" },
    { "run/systemd/timesync/other": "" },
    { "run/systemd/timesync/synchronized": "" },
  ].map((files) => new TimeService(scratchFolder(files)));
  expect(states.map((service) => service.hasSynchronised())).toEqual([false, false, true, false, true]);
  expect(states.map((service) => service.isRunning())).toEqual([false, false, false, true, true]);
});

test("chrony is asked at the start, and again until it has the time", async () => {
  const root = scratchFolder({ "run/chrony/chronyd.pid": "1", chronyc: '#!/bin/sh\ntest -e "$0.synced"\n' });
  chmodSync(join(root, "chronyc"), 0o755);
  vi.stubEnv("PATH", root);
  const service = new TimeService(root);
  expect([service.isRunning(), service.hasSynchronised()]).toEqual([true, false]);

  writeFileSync(join(root, "chronyc.synced"), "");
  let nowMs = performance.now();
  vi.spyOn(performance, "now").mockImplementation(() => (nowMs += 1_000));
  await expect.poll(() => service.hasSynchronised(), { timeout: 30_000 }).toBe(true);
  rmSync(join(root, "chronyc"));
  expect([service.hasSynchronised(), new TimeService(root).hasSynchronised()]).toEqual([true, false]);
});

test("a board with no memory to start chronyc goes on with an untrusted clock", () => {
  const service = new TimeService(scratchFolder({ "run/chrony/chronyd.pid": "1" }));
  const children = process.getBuiltinModule("node:child_process");
  vi.spyOn(children, "spawnSync").mockReturnValue({ status: null });
  const execFile = vi.spyOn(children, "execFile").mockImplementation(() => {
    throw new Error("spawn ENOMEM");
  });
  let nowMs = 0;
  vi.spyOn(performance, "now").mockImplementation(() => (nowMs += 60_000));
  expect([service.hasSynchronised(), service.hasSynchronised()]).toEqual([false, false]);
  expect(execFile).toHaveBeenCalledOnce();
});
