import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { writeFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const ownerToken = "a-token-for-the-bench-0123456789";
export const mainScript = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const linesKept = 50;

export type Logged = { type: string; level?: string } & Record<string, unknown>;
export type RunningBridle = Awaited<ReturnType<typeof startBridle>>;

export const configIn = (folder: string) => join(folder, "bridle.yaml");

/** With this, a command finds the Bridle that runs in `folder` and no other. */
export function environmentFor(folder: string): NodeJS.ProcessEnv {
  return { ...process.env, BRIDLE_TOKEN: ownerToken, XDG_STATE_HOME: join(folder, "state") };
}

/** With its data in `folder`, and no model unless `config` names one. */
export function saveConfig(folder: string, config: object): void {
  writeFileSync(
    configIn(folder),
    JSON.stringify({ model: "none", data: "./data", http: { port: 0 }, ...config }),
  );
}

/** The built `bridle run` in a process of its own. */
export function runBridle(folder: string, config: object, nodeOptions: string[] = []) {
  saveConfig(folder, config);
  return startBridle(folder, nodeOptions);
}

/** The same, on the config that is already in `folder`. Resolves once it listens. */
export async function startBridle(folder: string, nodeOptions: string[] = [], node = process.execPath) {
  const child = spawn(node, [...nodeOptions, mainScript, "run", "--config", configIn(folder)], {
    env: environmentFor(folder),
  });
  const exited = once(child, "exit");
  /** `line` is whatever it prints that is not an event, such as a stack trace. */
  const log = new EventEmitter<{ event: [Logged]; line: [string] }>();
  const latest = new Map<string, Logged>();
  const lastLines: string[] = [];
  createInterface(child.stderr).on("line", (line) => {
    if (lastLines.push(line) > linesKept) lastLines.shift();
    if (!line.startsWith('{"')) return void log.emit("line", line);
    const event: Logged = JSON.parse(line);
    latest.set(event.type, event);
    log.emit("event", event);
  });
  const ended = once(child, "close").then(() => new Error(`Bridle has ended:\n${lastLines.join("\n")}`));

  /** The latest event of this type, once there is one. */
  async function logged(type: string): Promise<Logged> {
    for (;;) {
      const event = latest.get(type);
      if (event) return event;
      const next = await Promise.race([once(log, "event"), ended]);
      if (next instanceof Error) throw next;
    }
  }

  const url = String((await logged("listening")).url);

  /** A POST when there is a body. Not fetch, whose own cost would be a large share of what is timed. */
  async function send(path: string, body?: object, token = ownerToken): Promise<IncomingMessage> {
    const options = { method: body ? "POST" : "GET", headers: { authorization: `Bearer ${token}` } };
    const sent = request(new URL(path, url), options).end(body && JSON.stringify(body));
    return (await once(sent, "response"))[0];
  }

  return {
    ...{ url, log, logged, send, child },
    pid: child.pid,
    request: async <Answer>(path: string, body?: object) => (await json(await send(path, body))) as Answer,
    async kill(signal: NodeJS.Signals): Promise<void> {
      child.kill(signal);
      await exited;
    },
  };
}
