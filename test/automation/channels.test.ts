import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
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

async function serve(automations = {}, config = {}) {
  const callers = { sam: { role: "viewer", token: viewerToken } };
  const farm = await startFarm({ ...config, automations, callers, http: { port: 0 } }, { serve: true });
  onTestFinished(() => farm.runtime.stop());
  const send = async (method, path, body?, { token = farm.runtime.identities.ownerToken, key = "" } = {}) => {
    const headers = { authorization: `Bearer ${token}`, ...(key && { "idempotency-key": key }) };
    const url = `${farm.runtime.feature(httpFeature).url}${path.startsWith("/v1") ? "" : "/v1/automations"}${path}`;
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
    summary: expect.stringContaining("if that fails, switch Feed Store Lock"),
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

test("one in the config is edited until its entry changes, and a bad edit changes nothing", async () => {
  const automations = { dose: { at: "18:00", days: "tue", do: pulse } };
  const { farm, send } = await serve(automations);
  expect((await send("PATCH", "/dose", { at: "10:00" }, { token: viewerToken })).code).toBe(403);
  expect((await send("PATCH", "/dose", { dates: "31-12" })).body.error).toContain("month first");
  expect((await send("PATCH", "/dose", { at: "08:00", days: null })).body).toMatchObject({
    edited: true,
    next: "2027-05-05T06:00:00.000Z",
  });
  await farm.restart();
  await farm.clock.advance(24 * hour);
  expect(farm.starts("churn")).toBe(1);
  automations.dose.at = "19:00";
  await farm.restart();
  expect((await send("GET", "/dose")).body).toMatchObject({ next: "2027-05-11T17:00:00.000Z" });
});

test("an edit that needs approval waits for it", async () => {
  const { farm, send } = await serve({ dose: { at: "18:00", do: pulse } });
  const { body } = await send("PATCH", "/dose", { do: { device: "store_lock", set: "unlocked" } });
  expect([body.status, farm.sources()[0].do]).toEqual(["needs_approval", pulse]);
});

test("over HTTP watering is seen, queued, stopped and delayed, and a sump pump is left alone", async () => {
  const sump = { while: "flood", do: { device: "sump", set: "on" }, else: { device: "sump", set: "off" } };
  const { farm, send } = await serve(
    { beds: { at: "10:00", do: { zones: ["orchard", "berries"], for: "10m" } }, sump },
    {
      devices: { sump: { kind: "switch", class: "pump", link: "bench" } },
      together: { one_at_a_time: ["orchard", "berries"], follows: { bore_pump: ["orchard", "berries"] } },
    },
  );
  await farm.change("flood", true);
  expect((await send("POST", "/beds/skip", { devices: ["churn"] })).code).toBe(400);
  expect((await send("POST", "/beds/run")).body.status).toBe("running");
  expect((await send("POST", "/v1/devices/berries", { set: { position: 100 }, for: "1m" })).body.status).toBe(
    "queued",
  );
  expect((await send("GET", "/v1/watering")).body).toMatchObject({
    running: [{ device: "orchard", automation: "beds", leftMs: 600_000 }],
    queued: [
      { device: "berries", forMs: 600_000 },
      { device: "berries", forMs: 60_000 },
    ],
  });
  expect((await send("POST", "/v1/watering/stop")).body).toMatchObject({
    stopped: ["orchard"],
    dropped: ["berries"],
  });
  expect((await send("POST", "/v1/watering/pause", { for: "1d" })).body.changed).toEqual(["beds"]);
  await farm.clock.advance(2 * hour);
  expect((await send("GET", "/v1/running")).body).toMatchObject([{ device: "sump", automation: "sump" }]);
  expect((await send("GET", "/v1/troubles")).body).toEqual([
    { kind: "tripped", device: "flood" },
    { kind: "paused", automation: "beds" },
  ]);
  await send("POST", "/v1/watering/resume");
  await farm.runtime.stop();
  await farm.cutPower(24 * hour);
  const { body: runs } = await send("GET", "/v1/runs?automation=beds");
  expect(runs.map(({ status }) => status)).toEqual(["missed", "skipped", "aborted"]);
});

test("a scene is saved from the present state, in place of one of that name", async () => {
  const { farm, send } = await serve();
  const save = () =>
    send("POST", "/v1/scenes", { name: "Evening", devices: ["hen_lamp", "coop_fan", "trough"] });
  await save();
  await farm.set("hen_lamp", { brightness: 30 });
  const [id] = (await save()).body.ids;
  await farm.set("hen_lamp", { on: false });
  await farm.set("coop_fan", { on: true });
  await send("POST", `/${id}/run`);
  expect([farm.state("hen_lamp"), farm.state("coop_fan"), farm.sources().length]).toEqual([
    { on: true, brightness: 30 },
    { on: false },
    1,
  ]);
});

test("a reminder that fell in an outage is told late, to the page and the webhook", async () => {
  const posted = [];
  const hook = createServer(async (request, response) => response.end(void posted.push(await json(request))));
  await once(hook.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void hook.close());
  const webhook = { url: `http://127.0.0.1:${hook.address().port}`, format: "json" };
  const { farm, send } = await serve({}, { alerts: { webhook } });
  await send("POST", "", { name: "Hops", after: "1h", do: { notify: "Add the {late} hops at {trough}." } });
  expect((await send("GET", "/v1/running")).body).toMatchObject([{ leftMs: hour }]);
  await farm.runtime.emergencyStop();
  await farm.runtime.stop();
  await farm.cutPower(5 * hour);
  const text = "Add the {late} hops at 60.";
  expect((await send("GET", "/v1/messages")).body).toMatchObject([{ text }]);
  await vi.waitFor(() => expect(posted.filter(({ told }) => told)).toMatchObject([{ text }]));
});

test("a bad profile or calendar is an error with its line", async () => {
  const yaml = `model: none
links: { bench: { type: sim } }
devices: { lamp: { kind: light, features: [on, brightness] } }
automations:
  dawn:
    do:
      - { device: lamp, set: 80, over: 1h }
      - { device: lamp, set: on, over: 1h }
`;
  const load = (text: string) =>
    createRuntime({ config: join(scratchFolder({ "bridle.yaml": text }), "bridle.yaml"), storage: "memory" });
  await expect(load(yaml)).rejects.toThrow(/:8\b.*only a number can ramp/);
  await expect(load(`${yaml}    except: [sat, 30-02]\n`)).rejects.toThrow(/:9\b.*expected days/);
});

test("a rain delay leaves a paused zone paused, and does not shorten a longer pause", async () => {
  const { farm, send } = await serve({
    beds: { at: "10:00", do: { zones: ["orchard", "berries"], for: "10m" } },
  });
  await send("POST", "/beds/pause", { devices: ["orchard"] });
  await send("POST", "/v1/watering/pause", { for: "1d" });
  expect((await send("POST", "/v1/watering/resume")).body.changed).toEqual(["beds"]);
  expect((await send("POST", "/v1/watering/resume")).body.changed).toEqual([]);
  await farm.clock.advance(2 * hour);
  expect([farm.starts("orchard"), farm.starts("berries")]).toEqual([0, 1]);
  await send("POST", "/beds/pause");
  await send("POST", "/v1/watering/pause", { for: "1h" });
  await farm.clock.advance(2 * hour);
  expect(farm.view("beds").paused).toBe(true);
});
