import { join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

const config = `
model: none
http: { port: 0 }
links: { bench: { type: sim } }
devices:
  mixer: { kind: switch, safety: { max_on: 5m } }
  hatch: { kind: lock, sim: { state: { locked: true } } }
  oven: { kind: switch, safety: { roles: [owner] } }
`;

async function connect(folder: string, ...args: string[]) {
  const client = new Client({ name: "test", version: "1" });
  const env = { XDG_STATE_HOME: join(folder, "state") };
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [resolve("dist/cli/main.js"), "mcp", ...args],
      cwd: folder,
      env,
    }),
  );
  const call = async (name, input = {}) => {
    const { structuredContent, isError } = await client.callTool({ name, arguments: input });
    return { ...structuredContent, isError };
  };
  return { call, tools: (await client.listTools()).tools };
}

test("an agent moves devices through the gate, and can neither approve nor resume", async () => {
  const { call, tools } = await connect(scratchFolder({ "bridle.yaml": config }));
  expect(tools.find(({ name }) => name === "set").inputSchema.properties.device.enum).toEqual([
    "mixer",
    "hatch",
  ]);
  const on = { device: "mixer", set: { on: true } };
  expect(await call("set", on)).toMatchObject({ status: "confirmed", isError: false });
  expect((await call("read", { devices: ["mixer"] })).readings[0].value).toBe(true);
  expect(await call("set", { ...on, for: "1h" })).toMatchObject({ status: "refused", isError: true });
  expect((await call("set", { ...on, device: "oven" })).status).toBe("refused");
  expect((await call("set", { device: "mixer" })).summary).toContain("A valid call is");
  expect((await call("set", { device: "hatch", set: { locked: false } })).status).toBe("needs_approval");
  for (const name of ["approve", "resume", "learn"])
    expect((await call(name)).summary).toContain("has no tool");
  await call("emergency_stop");
  expect((await call("devices")).devices.map(({ state }) => state)).toEqual([
    { on: false },
    { locked: true },
    { on: false },
  ]);
  expect((await call("set", on)).status).toBe("refused");
}, 120_000);

test("it works through a running instance, with the role that it is given", async () => {
  const folder = scratchFolder({ "bridle.yaml": config });
  const running = await bridleIn(folder).serve();
  const { call, tools } = await connect(folder, "--role", "viewer");
  expect(tools.map(({ name }) => name)).not.toContain("set");
  expect((await call("set", { device: "mixer", set: { on: true } })).isError).toBe(true);
  await call("read", { devices: ["mixer"] });
  await running.logged(({ type, tool }) => type === "tool" && tool === "read");
}, 120_000);

test("a run that waits for its turn is no error, and is left out of an export", async () => {
  const folder = scratchFolder({
    "bridle.yaml": `
model: none
http: { port: 0 }
links: { bench: { type: sim } }
devices: { lawn: { kind: valve }, hedge: { kind: valve } }
together: { one_at_a_time: [lawn, hedge] }
`,
  });
  const bridle = bridleIn(folder);
  await bridle.serve();
  const { call } = await connect(folder);
  const water = (device) => call("set", { device, set: { position: 100 }, for: "10m" });
  await water("lawn");
  expect(await water("hedge")).toMatchObject({ status: "queued", isError: false });
  expect((await bridle.run("automations")).stdout).toContain("hedge");
  expect(JSON.parse((await bridle.run("automations", "export", "--json")).stdout)).toEqual({
    automations: {},
  });
}, 120_000);
