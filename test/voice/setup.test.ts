import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { httpFeature } from "../../src/channels/http/feature.js";
import { voiceFeature } from "../../src/channels/voice/feature.js";
import { createRecogniser } from "../../src/voice/recognition/recogniser.js";
import { scratchFolder } from "../support/folder.js";
import { startRuntime } from "../support/runtime.js";
import { startBarn } from "./site.js";

test("onnxruntime loads with its telemetry off, whatever the environment says, and writes nothing", async () => {
  const home = scratchFolder();
  const script = `
    import { Graph } from "./dist/voice/onnx/graph.js";
    const { dlopen } = process;
    process.dlopen = (...args) => (console.log(process.env.ORT_DISABLE_TELEMETRY), dlopen(...args));
    const { openSession, floats } = await import("./dist/inference/onnx.js");
    const graph = new Graph();
    graph.output("sum", graph.op("Add", [graph.input("x"), graph.constant(Float32Array.of(2))]));
    const { sum } = await (await openSession(graph.toBytes(), 1)).run({ x: floats(Float32Array.of(3)) });
    console.log(sum.data[0]);`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], {
    env: { HOME: home, ORT_DISABLE_TELEMETRY: "0" },
  });
  expect(stdout).toBe("1\n5\n");
  expect(readdirSync(home)).toEqual([]);
});

test("onnxruntime has no install script, which would need the internet", () => {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  expect(packages["node_modules/onnxruntime-node"]).not.toHaveProperty("hasInstallScript");
});

test("voice is off unless it is configured, and its route says how to turn it on", async () => {
  vi.stubEnv("XDG_STATE_HOME", scratchFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  const { runtime } = await startRuntime({ http: { port: 0 } }, { serve: true });
  expect(runtime.feature(voiceFeature)).toBeUndefined();
  const response = await fetch(`${runtime.feature(httpFeature).url}/v1/voice`, {
    method: "POST",
    headers: { authorization: `Bearer ${runtime.identities.ownerToken}` },
  });
  expect([response.status, (await response.json()).error]).toEqual([
    404,
    expect.stringMatching(/add "voice/),
  ]);
});

test.each([
  [{ role: "operater" }, /voice.role: .*did you mean "operator"/],
  [{ area: "attic" }, /voice.area: there is no area "attic"/],
  [{ button: "skylight" }, /voice.button: there is no on-off device/],
  [{ wake: "hi" }, /voice.wake.*at least 4 letters/],
  [{ silence: "10ms" }, /voice.silence.*from 250ms/],
])("the config %j is refused", async (voice, problem) => {
  await expect(startBarn({ voice })).rejects.toThrow(problem);
});

test("a missing model is named, with the command that fetches it", () => {
  vi.stubEnv("BRIDLE_MODELS", scratchFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(createRecogniser).toThrow(/bridle models pull moonshine-tiny/);
});
