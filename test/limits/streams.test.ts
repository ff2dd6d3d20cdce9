/** A heap cap does not count buffers, so each flood is also larger than the resident memory that it may add. */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

const megabyte = Buffer.alloc(2 ** 20, "x");
const floodMb = 240;
const flood = (tail = "") => Readable.from([...Array(floodMb).fill(megabyte), Buffer.from(tail)]);
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });
const env = { NODE_OPTIONS: "--max-old-space-size=64" };
const site = {
  model: "none",
  http: { port: 0 },
  links: { bench: { type: "sim" } },
  devices: { mixer: { kind: "switch", link: "bench" } },
};

async function serve(config = site) {
  const folder = scratchFolder({ "bridle.yaml": JSON.stringify(config) });
  const running = await bridleIn(folder, env).serve();
  const headers = { authorization: `Bearer ${readFileSync(join(folder, "data/token"), "utf8").trim()}` };
  const peakMb = () =>
    Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${running.child.pid}/status`, "utf8"))[1]) / 1_024;
  const startMb = peakMb();
  const send = async (path, body?, method = body ? "POST" : "GET") => {
    const response = await fetch(running.url + path, { method, headers, body });
    return { status: response.status, headers: response.headers, body: await response.json() };
  };
  return { ...running, headers, send, grownMb: () => peakMb() - startMb };
}

test("HTTP refuses what is too large or too deep, and goes on serving", async () => {
  const { url, headers, send, grownMb } = await serve();
  for (const announced of [{}, { "content-length": floodMb * 2 ** 20 }]) {
    const upload = request(`${url}/v1/ask`, { method: "POST", headers: { ...headers, ...announced } });
    flood().pipe(upload.on("error", () => {}));
    const [response] = await once(upload, "response");
    expect(await json(response)).toMatchObject({
      code: "too_large",
      error: expect.stringContaining("64 KB"),
    });
    upload.destroy();
  }
  const deep = `{"set": ${"[".repeat(30_000)}${"]".repeat(30_000)}}`;
  for (const path of ["/v1/tools/set", "/v1/automations"]) {
    expect((await send(path, deep)).body.error).toBe("The body is nested more than 32 deep.");
  }
  const forEver = JSON.stringify({ set: { on: true }, for: "999999999999d" });
  expect((await send("/v1/devices/mixer", forEver)).body.error).toContain("at most 36,500 days");
  expect((await fetch(`${url}/v1/history.csv?from=${"T ".repeat(9_000)}`)).status).toBe(431);
  expect((await send("/v1/ask")).headers.get("allow")).toBe("POST");
  expect((await send("/v1/devices/mixer", '{"set": {"on": true}}')).body.status).toBe("confirmed");
  expect(grownMb()).toBeLessThan(floodMb / 2);
});

test("a piped line with no end is refused, and the next is obeyed", async () => {
  const { child, output, grownMb } = await serve();
  child.stdin.write("turn on the mixer ");
  flood("\nis the mixer on\n").pipe(child.stdin);
  await eventually(() => expect(output.stdout).toMatch(/^That is too long.*\n.*mixer is off/i));
  expect(grownMb()).toBeLessThan(floodMb / 2);
});

test("a huge retained message is dropped as it arrives, and the next is read on the same connection", async () => {
  let connections = 0;
  const broker = createServer((socket) => {
    connections++;
    socket
      .on("error", () => {})
      .once("data", () => {
        socket.write(Buffer.from([0x20, 2, 0, 0]));
        socket.once("data", () => {
          // A PUBLISH to "t" of 3 bytes more than the flood, and then one of "42".
          socket.write(Buffer.from([0x31, 0x83, 0x80, 0x80, floodMb / 2, 0, 1, 0x74]));
          flood("\x30\x05\x00\x01t42").pipe(socket, { end: false });
        });
      });
  }).listen(0, "127.0.0.1");
  await once(broker, "listening");
  onTestFinished(() => void broker.close());
  const { send, logged, grownMb } = await serve({
    ...site,
    links: { house: { type: "mqtt", url: `mqtt://127.0.0.1:${broker.address().port}`, keepalive: "10m" } },
    devices: { tank: { kind: "sensor", mqtt: { state_topic: "t" } } },
  });
  await logged(({ type, cause }) => type === "mqtt_dropped" && cause === "oversized");
  await eventually(async () => expect((await send("/v1/devices")).body[0].state).toEqual({ value: 42 }));
  expect(connections).toBe(1);
  expect(grownMb()).toBeLessThan(floodMb / 2);
});

test("connections beyond the limit are closed, and those within it are served", async () => {
  const { url, send } = await serve();
  let closed = 0;
  const sockets = Array.from({ length: 520 }, () =>
    connect(Number(new URL(url).port), "127.0.0.1")
      .on("error", () => {})
      .on("close", (_hadError) => closed++),
  );
  await eventually(() => expect(closed).toBe(8));
  for (const socket of sockets) socket.destroy();
  await eventually(async () => expect((await send("/v1/devices")).status).toBe(200));
});

test("an MCP line over the limit ends the server, with the cause", async () => {
  const bridle = bridleIn(scratchFolder({ "bridle.yaml": JSON.stringify(site) }), env);
  const { child, exited } = bridle.start("mcp");
  child.stdin.on("error", () => {}).write(Buffer.concat([megabyte, megabyte]));
  expect(await exited).toMatchObject({ code: 2, stderr: expect.stringContaining("at most 1 MB") });
});
