import { get } from "node:http";
import { expect, test } from "vitest";
import { httpFeature } from "../../src/channels/http/feature.js";
import { startRuntime } from "../support/runtime.js";

const viewerToken = "viewer-token-0001";

async function serve(config = {}) {
  const devices = {
    mixer: { kind: "switch", name: "Dough Mixer", area: "bakery", safety: { max_on: "10m" } },
    hatch: { kind: "lock", name: "Cellar Hatch" },
    flour: { kind: "sensor", name: "Flour Level", unit: "%", sim: { state: { value: 40 } } },
  };
  const callers = { sam: { role: "viewer", token: viewerToken } };
  const started = await startRuntime({ devices, callers, http: { port: 0 }, ...config }, { serve: true });
  const { url } = started.runtime.feature(httpFeature);
  const send = async (
    method,
    path,
    body?,
    { token = started.runtime.identities.ownerToken, key = "" } = {},
  ) => {
    const headers = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(key && { "idempotency-key": key }),
    };
    const response = await fetch(url + path, {
      method,
      headers,
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    return { http: response.status, body: await response.json() };
  };
  return { ...started, url, send };
}

test("it listens on loopback, and only the health check needs no token", async () => {
  const { url, send, runtime, sim } = await serve();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect((await send("GET", "/healthz", undefined, { token: "" })).http).toBe(200);
  for (const token of ["", "wrong"]) {
    expect(await send("POST", "/v1/devices/mixer", { set: { on: true } }, { token })).toMatchObject({
      http: 401,
      body: { code: "unauthorized" },
    });
  }
  expect(sim.commandCount).toBe(0);
  runtime.pause();
  expect((await send("GET", "/healthz")).http).toBe(503);
});

test("a turn moves a device, which the list then shows with its timer", async () => {
  const { send } = await serve();
  const { body } = await send("POST", "/v1/ask", {
    text: "run the dough mixer for 20 seconds",
    area: "Bakery",
  });
  expect(body).toMatchObject({
    stopReason: "done",
    route: "matcher",
    actions: [{ device: "mixer", set: { on: true }, status: "confirmed" }],
  });
  expect((await send("GET", "/v1/devices")).body).toMatchObject([
    {
      id: "mixer",
      name: "Dough Mixer",
      kind: "switch",
      area: "bakery",
      available: true,
      state: { on: true },
      timer: "host",
      timeLeftMs: 20_000,
    },
    { id: "hatch" },
    { id: "flour", state: { value: 40, unit: "%" } },
  ]);
  expect((await send("GET", `/v1/runs/${body.runId}`)).body.at(-1).type).toBe("turn");
  expect((await send("GET", `/v1/runs/${body.runId}`, undefined, { token: viewerToken })).http).toBe(404);
});

test("a refusal is HTTP 200, and an approval works once", async () => {
  const { send, state } = await serve();
  const asViewer = { token: viewerToken };
  expect(await send("POST", "/v1/devices/mixer", { set: { on: true } }, asViewer)).toMatchObject({
    http: 200,
    body: { status: "refused" },
  });
  const { status, approvalId } = (await send("POST", "/v1/devices/hatch", { set: { locked: false } })).body;
  expect([status, state("hatch").locked]).toEqual(["needs_approval", true]);
  const approve = (terms?) => send("POST", `/v1/approvals/${approvalId}`, { approve: true }, terms);
  expect((await approve(asViewer)).http).toBe(403);
  expect((await approve({ key: "a" })).body.status).toBe("confirmed");
  expect((await approve({ key: "a" })).body.status).toBe("confirmed");
  expect((await approve()).body.status).toBe("refused");
});

test("the stop latches until it is released", async () => {
  const { send, state } = await serve();
  const start = async () => (await send("POST", "/v1/devices/mixer", { set: { on: true } })).body.status;
  await start();
  expect((await send("POST", "/v1/stop")).body).toMatchObject({
    safe: ["mixer"],
    kept: ["hatch"],
    unreached: [],
  });
  expect(await start()).toBe("refused");
  expect((await send("POST", "/v1/resume", undefined, { token: viewerToken })).http).toBe(403);
  await send("POST", "/v1/resume");
  expect(state("mixer").on).toBe(false);
  expect(await start()).toBe("confirmed");
});

test("a repeated Idempotency-Key acts once", async () => {
  const { send, sim } = await serve();
  const toggle = () => send("POST", "/v1/devices/mixer", { set: { on: { toggle: true } } }, { key: "once" });
  const [first, ...repeats] = [...(await Promise.all([toggle(), toggle()])), await toggle()];
  expect(repeats).toEqual([first, first]);
  expect(sim.commandCount).toBe(1);
});

test("thirty turns back to back are admitted, a flood is 429, and reads are never shed", async () => {
  const { send } = await serve();
  const statuses = [];
  for (let count = 0; count < 70; count++)
    statuses.push((await send("POST", "/v1/ask", { text: "is the dough mixer on" })).http);
  expect(new Set(statuses.slice(0, 30))).toEqual(new Set([200]));
  expect(statuses.at(-1)).toBe(429);
  expect((await send("GET", "/v1/devices")).http).toBe(200);
});

test.each([
  ["POST", "/v1/ask", '{"text": ', 400, "not valid JSON"],
  ["POST", "/v1/ask", { txt: "turn on the dough mixer" }, 400, 'did you mean "text"?'],
  ["POST", "/v1/ask", { text: "dough mixer on ".repeat(70_000) }, 413, "at most 64 KB"],
  ["POST", "/v1/ask", { text: "dough mixer on", area: "bakry" }, 400, 'did you mean "bakery"?'],
  ["POST", "/v1/devices/mixr", { set: { on: true } }, 404, 'did you mean "mixer"?'],
  ["POST", "/v1/devices/%zz", { set: { on: true } }, 400, "percent-encoded"],
  ["POST", "/v1/devices/mixer", { set: {} }, 400, "at least one field"],
  ["POST", "/v1/devices/mixer", { set: { on: true }, for: "20" }, 400, "a duration with a unit"],
  ["GET", "/v1/ask", undefined, 405, "takes POST"],
])(
  "bad request %# is answered with its cause, and moves nothing",
  async (method, path, body, http, cause) => {
    const { send, sim } = await serve();
    expect(await send(method, path, body)).toMatchObject({
      http,
      body: { error: expect.stringContaining(cause) },
    });
    expect(sim.commandCount).toBe(0);
  },
);

test("a port that is taken is named", async () => {
  const { port } = new URL((await serve()).url);
  await expect(serve({ http: { port } })).rejects.toThrow(
    `cannot listen on 127.0.0.1:${port}: another program is using it`,
  );
});

test("the OpenAPI document holds each route with the schema that checks it", async () => {
  const { paths } = (await (await serve()).send("GET", "/openapi.json")).body;
  expect(paths["/v1/ask"].post.requestBody.content["application/json"].schema).toMatchObject({
    required: ["text"],
    additionalProperties: false,
  });
  expect(paths["/v1/devices/{id}"].post.parameters.map(({ name }) => name)).toEqual([
    "id",
    "Idempotency-Key",
    "Expires-At",
  ]);
});

test("another site's page, or a public name pointed at the board, is refused even with a token", async () => {
  const { url, runtime } = await serve({ http: { port: 0, hosts: ["bridle.example.com"] } });
  const statusWith = (headers) =>
    new Promise((resolve) => {
      const authorization = `Bearer ${runtime.identities.ownerToken}`;
      get(`${url}/v1/devices`, { headers: { authorization, ...headers } }, (response) =>
        resolve(response.resume().statusCode),
      );
    });
  const refused = [{ origin: "http://other.example.com" }, { origin: "null" }, { host: "other.example.com" }];
  const allowed = [
    { origin: url },
    { host: "shed.local:8787" },
    { host: "bridle.example.com", origin: "https://bridle.example.com" },
  ];
  expect(await Promise.all([...refused, ...allowed].map(statusWith))).toEqual([403, 403, 403, 200, 200, 200]);
});

test("a pairing code is no token, and expires", async () => {
  const { send, clock } = await serve();
  const token = (await send("POST", "/v1/pairings", { name: "sitter" })).body.url.split("=")[1];
  expect((await send("GET", "/v1/devices", undefined, { token })).http).toBe(401);
  await clock.advance(11 * 60_000);
  expect((await send("POST", "/v1/pair", {}, { token })).http).toBe(401);
});

test("only the owner renames a device, and a bad name changes nothing", async () => {
  const { send } = await serve();
  const patch = (body, terms?) => send("PATCH", "/v1/devices/mixer", body, terms);
  expect((await patch({ name: "Mine" }, { token: viewerToken })).http).toBe(403);
  for (const body of [{ name: " " }, { aliases: Array(21).fill("x") }, { kind: "lock" }])
    expect((await patch({ area: "attic", ...body })).http).toBe(400);
  expect((await send("PATCH", "/v1/devices/nothing", { name: "Mine" })).http).toBe(404);
  expect((await patch({ aliases: "kneader" })).body).toMatchObject({
    name: "Dough Mixer",
    aliases: ["kneader"],
    area: "bakery",
  });
});

test("a request that arrives after its Expires-At does nothing, unless it is the stop", async () => {
  const { url, runtime, clock, sim } = await serve();
  const post = async (path, expiry) => {
    const headers = { authorization: `Bearer ${runtime.identities.ownerToken}`, "expires-at": expiry };
    return (await fetch(url + path, { method: "POST", headers, body: '{"set": {"on": true}}' })).status;
  };
  const inMs = (ms) => new Date(clock.wallMs() + ms).toISOString();
  expect([await post("/v1/devices/mixer", inMs(-1)), await post("/v1/devices/mixer", "5")]).toEqual([
    410, 400,
  ]);
  expect(sim.commandCount).toBe(0);
  expect([await post("/v1/devices/mixer", inMs(1_000)), await post("/v1/stop", inMs(-1))]).toEqual([
    200, 200,
  ]);
  expect(sim.commandCount).toBeGreaterThan(0);
});
