import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { systemClock, vouchFor } from "../../src/core/clock.js";
import { TimeService } from "../../src/core/time-service.js";
import { VouchedTime } from "../../src/core/vouched-time.js";
import { scratchFolder } from "../support/folder.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const chipAt = (ms: number) => ({
  "sys/class/rtc/rtc0/hctosys": "1\n",
  "sys/class/rtc/rtc0/since_epoch": `${Math.floor(ms / 1_000)}\n`,
});

test("a chip that has lost its time vouches for nothing", () => {
  const chips = [chipAt(30_000), chipAt(Date.now() - 86_400_000), { "sys/class/rtc/rtc0/hctosys": "1" }];
  expect(chips.map((files) => new TimeService(scratchFolder(files)).hasSynchronised())).toEqual([
    false,
    false,
    false,
  ]);
});

test("the owner's word for the time outlasts a restart, and not a reboot", () => {
  const folder = scratchFolder({});
  const start = () => systemClock({ trusted: false }, folder);
  const saidMs = Date.UTC(2031, 5, 1);
  expect(() => vouchFor(start(), 0)).toThrow("today's date");
  vouchFor(start(), saidMs);
  expect([start().isWallTrusted(), Math.floor((start().wallMs() - saidMs + 5) / 60_000)]).toEqual([true, 0]);
  expect(new VouchedTime("another boot", folder).wallAtBootMs).toBeUndefined();
  expect(() => vouchFor(systemClock({ trusted: true }, folder), saidMs)).toThrow("keeps its own time");
});

test("a clock chip or timesyncd's mark is trusted, and a service that only runs is not", () => {
  const states = [
    {},
    { "sys/class/rtc/rtc0/hctosys": "0\n" },
    chipAt(Date.now()),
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
