/** Each interface, with every feature that it offers. */
import { execFile } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text as wholeText } from "node:stream/consumers";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { isoTime } from "../../../src/core/clock.js";
import { minuteMs } from "../../../src/core/duration.js";
import type { TurnResult } from "../../../src/index.js";
import { packagePath } from "../../../src/inference/package-root.js";
import { connectPeer } from "../../../test/support/broker.js";
import { configIn, environmentFor, mainScript, type RunningBridle } from "../../firmware/running-bridle.js";
import { bayOf, demand, type Jobs, recordedBayOf, spokenJobs } from "./features.js";
import { cropOf, type Site } from "./site.js";

export interface Way {
  jobs: Jobs;
  close?(): unknown;
}

type CallTool = (tool: string, input: Record<string, unknown>) => Promise<unknown>;

const lamp = (site: Site, index: number) => ({
  device: `lamp_${bayOf(site, index)}`,
  set: { on: index % 2 === 0 },
});
const thermometer = (site: Site, index: number) => `temperature_${recordedBayOf(site, index)}`;

/** The calls behind the words, as MCP and the library offer them. */
function toolJobs(site: Site, call: CallTool): Jobs {
  const history = (period: string) => async (index: number) => {
    const statistic = ["lowest", "highest", "mean"][index % 3];
    demand(await call("history", { devices: [thermometer(site, index)], statistic, period }), /°C/);
  };
  return {
    set: async (index) => demand(await call("set", lamp(site, index)), /confirmed/),
    read: async (index) => demand(await call("read", { devices: [thermometer(site, index)] }), /19/),
    "history of a day": history("the past 24 hours"),
    "history of a year": history("the past 365 days"),
    "why it ran": async (index) =>
      demand(await call("explain", { devices: [lamp(site, index).device] }), /Lamp/),
  };
}

export function http(site: Site, bridle: RunningBridle): Way {
  const fetchText = async (path: string, body?: object) => wholeText(await bridle.send(path, body));
  const get = (path: (index: number) => string, expected: RegExp) => async (index: number) =>
    demand(await fetchText(path(index)), expected);
  const say = async (text: string, session: string) =>
    (await bridle.request<TurnResult>("/v1/ask", { text, session })).reply;
  return {
    jobs: {
      ...spokenJobs(site, say, "h"),
      async set(index) {
        const { device, set } = lamp(site, index);
        demand(await fetchText(`/v1/devices/${device}`, { set }), /confirmed/);
      },
      "device list": get(() => "/v1/devices", /lamp_1/),
      "automation list": get(() => "/v1/automations", /^\[/),
      "history of a day": get((index) => `/v1/history/${thermometer(site, index)}?period=24h`, /"value":\d/),
      "history of a year": get(
        (index) => `/v1/history/${thermometer(site, index)}?period=365d`,
        /"value":\d/,
      ),
      "export a sensor's month": get(
        (index) => `/v1/history.csv?device=${thermometer(site, index)}&period=30d`,
        /temperature_/,
      ),
      "export all of a day": get(() => "/v1/history.csv?period=24h", /temperature_/),
      trace: get(() => "/v1/runs/last", /heard/),
      status: get(() => "/v1/status", /running/),
      metrics: get(() => "/metrics", /history_readings/),
    },
  };
}

export function commandLine(site: Site): Way {
  const options = { env: environmentFor(site.folder), cwd: site.folder, maxBuffer: 2 ** 26 };
  const bridle = async (...args: string[]) =>
    (await promisify(execFile)(process.execPath, [mainScript, ...args], options)).stdout;
  // A turn that ends in a question exits with 1.
  const say = (text: string, session: string) =>
    bridle("ask", text, "--session", session).catch((error) => String(error.stdout));
  return {
    jobs: {
      ...spokenJobs(site, say, "c"),
      "device list": async () => demand(await bridle("devices"), /lamp_1/),
      "automation list": async () => demand(await bridle("automations"), /rule_1|No automation/),
      trace: async () => demand(await bridle("trace"), /Cancelled/),
      async backup() {
        const folder = mkdtempSync(join(site.folder, "backup-"));
        await bridle("backup", join(folder, "copy.db"));
        rmSync(folder, { recursive: true });
      },
    },
  };
}

/** The prompt of `bridle run`, through a pipe. */
export function chat(site: Site, { child }: RunningBridle): Way {
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => String((await lines.next()).value);
  const say = (text: string) => {
    child.stdin.write(`${text}\n`);
    return nextLine();
  };
  return {
    jobs: {
      ...spokenJobs(site, say, "p"),
      async "device list"() {
        demand(await say("/devices"), /^ID/);
        while (!(await nextLine()).startsWith(`temperature_${site.bays} `));
      },
    },
  };
}

/** Each session is a sender of its own, since a sender may send only 30 commands in a burst. */
export async function mqtt(site: Site, brokerUrl: string): Promise<Way> {
  const { client, publish, stop } = await connectPeer(brokerUrl, ["bridle/mill/replies/+"]);
  const replies = new EventEmitter<Record<string, [TurnResult]>>();
  client.on("message", (_topic, payload) => {
    const reply = JSON.parse(String(payload));
    replies.emit(reply.key, reply);
  });
  let sent = 0;
  const command = async (sender: string, body: object) => {
    const key = `key${sent++}`;
    const replied = once(replies, key, { signal: AbortSignal.timeout(minuteMs) });
    await publish(`bridle/mill/commands/${sender}`, {
      key,
      expires: isoTime(Date.now() + minuteMs),
      ...body,
    });
    return (await replied)[0] as TurnResult;
  };
  return {
    jobs: {
      ...spokenJobs(site, async (text, session) => (await command(session, { text })).reply, "q"),
      set: async (index) => demand(await command("set", lamp(site, index)), /confirmed/),
    },
    close: stop,
  };
}

export async function mcp(site: Site): Promise<Way> {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [mainScript, "mcp", "--config", configIn(site.folder)],
      env: environmentFor(site.folder) as Record<string, string>,
    }),
  );
  const call: CallTool = async (name, input) =>
    (await client.callTool({ name, arguments: input })).structuredContent;
  return {
    jobs: {
      ...toolJobs(site, call),
      remember: async (index) =>
        demand(
          await call("remember", { op: "remember", said: `the ${cropOf(index)} is on shelf m${index}` }),
          /Noted/,
        ),
      recall: async (index) => demand(await call("recall", { about: `shelf m${index % 3}` }), /is on shelf/),
      "device list": async () => demand(await call("devices", {}), /lamp_1/),
      "tool list": async () => demand(await client.listTools(), /history/),
    },
    close: () => client.close(),
  };
}

/** It takes the data folder, so the site's Bridle must have stopped. */
export async function library(site: Site): Promise<Way> {
  const built: typeof import("../../../src/index.js") = await import(packagePath("dist/index.js"));
  const runtime = await built.createRuntime({ config: configIn(site.folder) });
  await runtime.start();
  return {
    jobs: {
      ...spokenJobs(site, async (text, session) => (await runtime.ask({ text, session })).reply, "l"),
      ...toolJobs(site, (tool, input) => runtime.call({ tool, input })),
      "device list": async () => demand(runtime.devices()[0], /lamp_1/),
    },
    close: () => runtime.stop(),
  };
}
