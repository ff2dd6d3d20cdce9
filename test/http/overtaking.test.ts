import { setImmediate as nextPass } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { httpFeature } from "../../src/channels/http/feature.js";
import { giveWay } from "../../src/channels/http/give-way.js";
import { startRuntime } from "../support/runtime.js";

vi.mock("../../src/channels/http/give-way.js", () => ({ giveWay: vi.fn() }));

/** A server in a burst: whatever gives way waits, in order, until `catchUp`. */
async function busyServer() {
  const site = { devices: { mixer: { kind: "switch" } }, http: { port: 0 } };
  const { runtime, state } = await startRuntime(site, { serve: true });
  const waiting = [];
  vi.mocked(giveWay).mockImplementation(() => new Promise((go) => waiting.push(go)));
  const answers = [];
  const post = async (path, body = {}) => {
    const count = waiting.length;
    let isAnswered = false;
    const headers = { authorization: `Bearer ${runtime.identities.ownerToken}` };
    const url = runtime.feature(httpFeature).url + path;
    const answer = fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    answers.push(answer.then((response) => response.json()).finally(() => (isAnswered = true)));
    await vi.waitUntil(() => isAnswered || waiting.length > count, { timeout: 30_000 });
  };
  const catchUp = async () => {
    for (const go of waiting) await nextPass(go());
    return Promise.all(answers);
  };
  return { post, catchUp, state, isStopped: () => runtime.parts.safety.emergencyStop.state().latched };
}

test("a command that a stop overtook does not run after the resume", async () => {
  const { post, catchUp, state, isStopped } = await busyServer();
  await post("/v1/devices/mixer", { set: { on: true } });
  await post("/v1/stop");
  expect(isStopped()).toBe(true);
  await post("/v1/resume");
  const [command] = await catchUp();
  expect([command.status, state("mixer").on, isStopped()]).toEqual(["refused", false, false]);
});

test("a resume that a stop overtook does not release it", async () => {
  const { post, catchUp, isStopped } = await busyServer();
  for (const path of ["/v1/stop", "/v1/resume", "/v1/stop"]) await post(path);
  const [, resume] = await catchUp();
  expect([resume.code, isStopped()]).toEqual(["forbidden", true]);
});
