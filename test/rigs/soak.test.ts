/** A short soak, and its control. `npm run soak` is the full half hour. */
import { execFile } from "node:child_process";
import { expect, test } from "vitest";

const checks = [
  "flat memory",
  "no unhandled rejection",
  "no missed deadline",
  "rules held",
  "overload shed",
  "every part came back",
];

function soak(...args: string[]): Promise<{ code: unknown; output: string }> {
  return new Promise((resolve) => {
    execFile(
      process.execPath,
      ["--import", "tsx", "scripts/soak/soak.ts", ...args],
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    );
  });
}

test("fifty sessions and a flood go on while the broker, the board and the model are killed", async () => {
  const { code, output } = await soak("--seconds", "20", "--slack", "4");
  for (const check of checks) expect(output).toContain(`pass ${check}`);
  expect(code).toBe(0);
});

test("every check fails when its fault is there", async () => {
  const { code, output } = await soak("--seconds", "8", "--sabotage");
  for (const check of checks) expect(output).toContain(`FAIL ${check}`);
  expect(output).toContain("unhandledRejection: nobody handles this");
  expect(code).toBe(1);
});
