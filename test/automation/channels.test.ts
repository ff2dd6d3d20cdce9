import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { httpFeature } from "../../src/channels/http/feature.js";
import { createRuntime } from "../../src/index.js";
import { connectPeer, startBroker } from "../support/broker.js";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";
import { hour, startFarm } from "./site.js";

const viewerToken = "viewer-token-0001";
const pulse = { device: "churn", set: "on", for: "10s" };

async function serve(automations = {}) {
  const callers = { sam: { role: "viewer", token: viewerToken } };
  const farm = await startFarm({ automations, callers, http: { port: 0 } }, { serve: true });
  onTestFinished(() => farm.runtime.stop());
  const send = async (method, path, body?, { token = farm.runtime.identities.ownerToken, key = "" } = {}) => {
    const headers = { authorization: `Bearer ${token}`, ...(key && { "idempotency-key": key }) };
    const url = `${farm.runtime.feature(httpFeature).url}/v1/automations${path}`;
    const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
    return { code: response.status, body: await response.json() };
  };
  return { farm, send };
}

test("over HTTP one is created, listed, skipped, paused, resumed and cancelled", async () => {
  const { send } = await serve();
  const [id] = (await send("POST", "", { at: "18:00", do: pulse })).body.ids;
  expect((await send("GET", "")).body).toMatchObject([
    { id, origin: "api", next: "2027-05-04T16:00:00.000Z" },
  ]);
  expect((await send("POST", `/${id}/skip`)).body.next).toMatch(/^2027-05-05/);
  await send("POST", `/${id}/resume`);
  expect((await send("POST", `/${id}/pause`, { for: "2d" })).body).toMatchObject({
    paused: true,
    next: "2027-05-06T16:00:00.000Z",
  });
  expect((await send("DELETE", `/${id}`, undefined, { token: viewerToken })).code).toBe(403);
  await send("DELETE", `/${id}`);
  expect((await send("GET", `/${id}`)).code).toBe(404);
  expect(await send("POST", "", { at: "6", do: pulse })).toMatchObject({
    code: 400,
    body: { error: expect.stringContaining("at") },
  });
});

test("a repeated key creates and runs once, and the config's automations cannot be deleted", async () => {
  const { farm, send } = await serve({ dose: { do: pulse } });
  for (let repeat = 0; repeat < 2; repeat++) {
    expect((await send("POST", "/dose/run", undefined, { key: "a" })).body.status).toBe("done");
    await send("POST", "", { after: "1m", do: { device: "coop_fan", set: "on" } }, { key: "b" });
    await farm.clock.advance(hour);
  }
  expect([farm.starts("churn"), farm.starts("coop_fan")]).toEqual([1, 1]);
  expect((await send("GET", "/dose")).body.runs).toHaveLength(1);
  expect((await send("DELETE", "/dose")).code).toBe(403);
});

test("a step that needs approval is shown to the approver, however deep it lies", async () => {
  const { farm, send } = await serve();
  const hidden = {
    wait_until: "flood",
    timeout: "1s",
    on_fail: { device: "store_lock", set: { locked: { toggle: true } } },
  };
  const { body } = await send("POST", "", { after: "1s", do: hidden });
  expect(body).toMatchObject({
    status: "needs_approval",
    summary: expect.stringContaining("if that fails, set Feed Store Lock"),
  });
  expect(farm.sources()).toEqual([]);
});

test("an MQTT message sets one off, unless it is retained or says something else", async () => {
  const broker = await startBroker();
  const peer = await connectPeer(broker.url);
  await peer.client.publishAsync("yard/bell", "ring", { retain: true, qos: 1 });
  const subscribed = new Promise((resolve) =>
    broker.aedes.on("subscribe", ([{ topic }]) => topic === "yard/+" && resolve(topic)),
  );
  const automations = {
    bell: { mqtt: { link: "yard", topic: "yard/+", payload: "ring" }, do: { notify: "Rung." } },
    end: { mqtt: { link: "yard", topic: "yard/+", payload: "end" }, do: { notify: "Over." } },
  };
  const config = { model: "none", links: { yard: { type: "mqtt", url: broker.url } }, automations };
  const runtime = await createRuntime({ config, storage: "memory" });
  onTestFinished(async () => {
    await Promise.all([runtime.stop(), peer.client.endAsync()]);
    await broker.stop();
  });
  const ran = [];
  runtime.on("event", ({ type, data }) => type === "automation" && ran.push(data.automation));
  await runtime.start();
  await subscribed;
  for (const payload of ["knock", "ring", "end"])
    await peer.client.publishAsync("yard/gate", payload, { qos: 1 });
  await vi.waitFor(() => expect(ran).toContain("end"), { timeout: 10_000 });
  expect(ran).toEqual(["bell", "end"]);
});

test("what was spoken to bridle ask exports as YAML that the config takes", async () => {
  const site =
    "model: none\nclock: { trusted: true }\nlinks: { bench: { type: sim } }\ndevices: { churn: { kind: switch } }\n";
  const bridle = bridleIn(scratchFolder({ "bridle.yaml": site }));
  await bridle.run("ask", "run the churn for a minute at 6:30 on weekdays");
  expect((await bridle.run("ask", "yes")).stderr).toContain("only while `bridle run`");
  const { stdout } = await bridle.run("automations", "export");
  expect(Object.values(parse(stdout).automations)).toMatchObject([{ at: "06:30" }]);
  const other = bridleIn(scratchFolder({ "bridle.yaml": site + stdout }));
  expect((await other.run("automations")).stdout).toContain(
    "On weekdays at 6:30 am, turn on churn for 1 minute.",
  );
}, 60_000);

test("a viewer sees how a run went, and not the notes that it read", async () => {
  const recall = { tool: "recall", input: { about: "gate code" }, as: "note" };
  const { farm, send } = await serve({ look: { phrase: "look it up", do: [recall] } });
  await farm.runtime.ask("remember that the gate code is 4417");
  await send("POST", "/look/run");
  expect(JSON.stringify((await send("GET", "/look")).body)).toContain("is 4417");
  const { body } = await send("GET", "/look", undefined, { token: viewerToken });
  expect(body.runs).toMatchObject([{ status: "done" }]);
  expect(JSON.stringify(body)).not.toContain("is 4417");
});

test("an export keeps a pause, and a name is never taken for a variable", async () => {
  const site =
    "model: none\nhttp: { port: 0 }\nlinks: { bench: { type: sim } }\ndevices: { churn: { kind: switch } }\n";
  const folder = scratchFolder({ "bridle.yaml": site });
  const runtime = await createRuntime({ config: join(folder, "bridle.yaml"), serve: true });
  onTestFinished(() => runtime.stop());
  await runtime.start();
  const post = async (path, body) => {
    const headers = { authorization: `Bearer ${runtime.identities.ownerToken}` };
    const url = `${runtime.feature(httpFeature).url}/v1/automations${path}`;
    return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
  };
  const name = `Churn \${PATH}`;
  const { ids } = await post("", { name, every: "1h", do: pulse });
  await post(`/${ids[0]}/pause`, {});
  const { stdout } = await bridleIn(folder).run("automations", "export");
  const other = bridleIn(scratchFolder({ "bridle.yaml": site + stdout }));
  expect(JSON.parse((await other.run("automations", "--json")).stdout)).toMatchObject([
    { name, paused: true },
  ]);
}, 60_000);
