/** Bridle's output against the tools that will read it: promtool and systemd. */
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

const config =
  "model: none\nhttp: { port: 0 }\nlinks: { bench: { type: sim } }\ndevices: { mixer: { kind: switch } }\n";

test("promtool accepts the metrics", async () => {
  const bridle = bridleIn(scratchFolder({ "bridle.yaml": config }), { BRIDLE_TOKEN: "rig-token" });
  const { url } = await bridle.serve();
  await bridle.run("ask", "turn on the mixer");
  const metrics = await (
    await fetch(`${url}/metrics`, { headers: { authorization: "Bearer rig-token" } })
  ).text();
  expect(metrics).toContain('bridle_commands_total{status="confirmed",cause="request"} 1');
  expect(metrics).toContain('bridle_link_up{link="bench",type="sim"} 1');
  expect(spawnSync("promtool", ["check", "metrics"], { input: metrics, encoding: "utf8" })).toMatchObject({
    status: 0,
    stderr: "",
  });
});

test("the example rules fire on a slow model and on failing tools, and not on a healthy board", () => {
  const series = (instance, slow, failed) => [
    {
      series: `bridle_model_duration_seconds_bucket{instance="${instance}",le="5"}`,
      values: `0+${10 - slow}x30`,
    },
    ...["10", "+Inf"].map((le) => ({
      series: `bridle_model_duration_seconds_bucket{instance="${instance}",le="${le}"}`,
      values: "0+10x30",
    })),
    { series: `bridle_tool_calls_total{instance="${instance}",status="failed"}`, values: `0+${failed}x30` },
    { series: `bridle_tool_calls_total{instance="${instance}",status="ok"}`, values: `0+${100 - failed}x30` },
  ];
  const firing = ["BridleModelSlow", "BridleToolsFailing"].map((name) => ({
    labels: `ALERTS{alertname="${name}",alertstate="firing",instance="ill"}`,
    value: 1,
  }));
  const file = join(scratchFolder(), "rules.test.yaml");
  const tests = [
    {
      interval: "1m",
      input_series: [...series("ill", 5, 6), ...series("well", 0, 4)],
      promql_expr_test: [{ expr: "ALERTS", eval_time: "25m", exp_samples: firing }],
    },
  ];
  writeFileSync(file, JSON.stringify({ rule_files: [resolve("config/prometheus-rules.yaml")], tests }));
  expect(execFileSync("promtool", ["test", "rules", file], { encoding: "utf8" })).toContain("SUCCESS");
});

test("systemd accepts the unit, also from a folder with a space and a percent sign", async () => {
  const folder = join(scratchFolder(), "my 100% site");
  mkdirSync(folder);
  writeFileSync(join(folder, "bridle.yaml"), config);
  expect((await bridleIn(folder).run("service")).code).toBe(0);
  const unit = join(
    scratchFolder({ "bridle.service": readFileSync(join(folder, "bridle.service")) }),
    "bridle.service",
  );
  expect(spawnSync("systemd-analyze", ["verify", unit], { encoding: "utf8" })).toMatchObject({
    status: 0,
    stderr: "",
  });
  expect(readFileSync(unit, "utf8")).toMatch(
    /^ExecStopPost=.* safe --config ".*my 100%% site\/bridle.yaml"$/m,
  );
});

test("it reports ready and feeds the watchdog through the real systemd-notify", async () => {
  const folder = scratchFolder({ "bridle.yaml": config });
  const socket = join(folder, "notify");
  const listener = spawn("socat", ["-u", `UNIX-RECV:${socket}`, "-"]);
  onTestFinished(() => void listener.kill());
  let heard = "";
  listener.stdout.on("data", (chunk) => {
    heard += chunk;
  });
  await vi.waitFor(() => expect(existsSync(socket)).toBe(true), { timeout: 10_000 });
  await bridleIn(folder, { NOTIFY_SOCKET: socket, WATCHDOG_USEC: "1500000" }).serve();
  await vi.waitFor(() => expect(heard).toMatch(/READY=1.*WATCHDOG=1.*WATCHDOG=1/s), { timeout: 30_000 });
});
