import { expect, onTestFinished, test, vi } from "vitest";
import { jsonLogger, writeLog } from "../../src/cli/json-log.js";

test("lines go out together, and are dropped and counted while nobody reads them", () => {
  onTestFinished(() => void vi.restoreAllMocks());
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const unread = vi.spyOn(process.stderr, "writableLength", "get");
  const log = jsonLogger("info");
  for (const [step, bytes] of [0, 5e6, 5e6, 0].entries()) {
    unread.mockReturnValue(bytes);
    for (const level of ["debug", "info"] as const) log({ ts: "now", level, type: "tick", data: { step } });
  }
  writeLog();
  expect(write).toHaveBeenCalledOnce();
  const lines = String(write.mock.calls[0][0]).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { type: "tick", step: 0 },
    { type: "log_dropped", count: 2 },
    { type: "tick", step: 3 },
  ]);
});
