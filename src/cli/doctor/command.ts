import { messageOf } from "../../core/errors.js";
import { flagOption, readOptions, table } from "../options.js";
import { findTarget } from "../target.js";
import { healthChecks } from "./checks.js";
import type { Checks, Verdict } from "./verdict.js";

export async function doctorCommand(args: string[]): Promise<number> {
  const { values } = readOptions(args, { json: flagOption, speed: flagOption });
  const target = await findTarget(values.config);
  const config = await target.config();
  if (values.speed) console.error("Timing this board on simulated devices. That takes up to a minute.");
  const findings = values.speed
    ? await (await import("./speed.js")).withSpeedChecks(config, runChecks)
    : await runChecks(healthChecks(target, config));
  console.log(
    values.json
      ? JSON.stringify(findings)
      : table(findings.map(({ level, check, text }) => [level, check, text])),
  );
  return findings.some(({ level }) => level === "fail") ? 1 : 0;
}

async function runChecks(checks: Checks) {
  const findings = [];
  for (const [check, run] of Object.entries(checks)) {
    const verdicts = await Promise.resolve()
      .then(run)
      .catch((error): Verdict[] => [["fail", messageOf(error)]]);
    findings.push(...verdicts.map(([level, text]) => ({ check, level, text })));
  }
  return findings;
}
