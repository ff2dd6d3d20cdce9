import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { Connection } from "home-assistant-js-websocket";
import { asError, Socket } from "../../src/devices/home-assistant/socket.js";

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const linesKept = 60;

export type RunningHomeAssistant = Awaited<ReturnType<typeof launchHomeAssistant>>;

/** A real Home Assistant, installed if need be. It listens, and is "starting" until `finishStarting`. */
export async function launchHomeAssistant(folder: string, script = pathOf("launch.py")) {
  const python = execFileSync(pathOf("../../.ci/home-assistant"), { encoding: "utf8" }).trim();
  const env = { ...process.env, PYTHONPATH: pathOf("."), PYTHONDONTWRITEBYTECODE: "1" };
  const child = spawn(python, [script, folder], { env });
  const exited = once(child, "close");
  const logged: string[] = [];
  createInterface(child.stderr).on("line", (line) => logged.push(line));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => {
    const { value, done } = await lines.next();
    if (done) throw new Error(`Home Assistant has ended:\n${logged.slice(-linesKept).join("\n")}`);
    return JSON.parse(value);
  };
  const { port, token, userToken }: { port: number; token: string; userToken: string } = await nextLine();
  const url = `http://127.0.0.1:${port}`;
  const connection: Connection = await new Socket({ url, token }).signIn(token);

  const ask = <Answer>(type: string, rest: object = {}) =>
    connection
      .sendMessagePromise<Answer>({ type, ...rest })
      .catch((rejection) => Promise.reject(asError(rejection)));

  /** A POST when there is a body. */
  async function rest<Answer>(path: string, body?: object): Promise<Answer> {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${url}/api/${path}`, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return (await response.json()) as Answer;
  }

  return {
    ...{ url, token, userToken, connection, logged, ask, rest },
    async finishStarting(): Promise<void> {
      child.stdin.write("\n");
      await nextLine();
    },
    expose: (ids: string[], isExposed = true) =>
      ask("homeassistant/expose_entity", {
        assistants: ["conversation"],
        entity_ids: ids,
        should_expose: isExposed,
      }),
    /** Fills in an integration's form, as an owner would. */
    async addIntegration(handler: string, answers: object): Promise<void> {
      const { flow_id } = await rest<{ flow_id: string }>("config/config_entries/flow", { handler });
      const result = await rest<{ type: string }>(`config/config_entries/flow/${flow_id}`, answers);
      if (result.type !== "create_entry") throw new Error(`${handler}: ${JSON.stringify(result)}`);
    },
    /** Makes an Assist pipeline of the services that the Wyoming integration has added. */
    async addPipeline(): Promise<{ pipeline: string; agent: string }> {
      const rows = await ask<{ entity_id: string; platform: string }[]>("config/entity_registry/list");
      const engine = (domain: string) =>
        rows.find(({ entity_id, platform }) => platform === "wyoming" && entity_id.startsWith(`${domain}.`))
          ?.entity_id;
      const { id } = await ask<{ id: string }>("assist_pipeline/pipeline/create", {
        ...{ name: "Bridle", language: "en", wake_word_entity: null, wake_word_id: null },
        ...{ conversation_engine: engine("conversation"), conversation_language: "en" },
        ...{ stt_engine: engine("stt"), stt_language: "en" },
        ...{ tts_engine: engine("tts"), tts_language: "en", tts_voice: null },
      });
      return { pipeline: id, agent: String(engine("conversation")) };
    },
    /** Runs a typed sentence through a pipeline, and gives the agent's answer. */
    runPipeline: (text: string, request: object) =>
      new Promise<unknown>((resolve, reject) => {
        const onEvent = ({ type, data }: { type: string; data: { intent_output?: unknown } }) => {
          if (type === "intent-end") resolve(data.intent_output);
          if (type === "error") reject(asError(data));
        };
        const stages = { start_stage: "intent", end_stage: "intent", input: { text } };
        connection
          .subscribeMessage(onEvent, { type: "assist_pipeline/run", ...stages, ...request })
          .catch((rejection) => reject(asError(rejection)));
      }),
    async stop(): Promise<void> {
      child.stdin.end();
      await exited;
    },
  };
}
