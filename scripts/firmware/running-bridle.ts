import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const token = "a-token-for-the-bench-0123456789";
const main = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** The built `bridle run` in a process of its own, with no model and its data in `folder`. */
export async function runBridle(folder: string, config: object) {
  const file = join(folder, "bridle.yaml");
  writeFileSync(file, JSON.stringify({ model: "none", data: "./data", http: { port: 0 }, ...config }));
  const child = spawn(process.execPath, [main, "run", "--config", file], {
    env: { ...process.env, BRIDLE_TOKEN: token },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  const url = await new Promise<string>((resolve, reject) => {
    const lines: string[] = [];
    createInterface(child.stderr).on("line", (line) => {
      if (lines.length < 50) lines.push(line);
      if (line.includes('"type":"listening"')) resolve(JSON.parse(line).url);
    });
    void exited.then(() => reject(new Error(lines.join("\n"))));
  });
  return {
    pid: child.pid,
    /** A POST when there is a body. */
    async request<Answer>(path: string, body?: object): Promise<Answer> {
      // Not fetch, whose own cost would be a large share of what is timed.
      const options = { method: body ? "POST" : "GET", headers: { authorization: `Bearer ${token}` } };
      const [response] = await once(
        request(new URL(path, url), options).end(body && JSON.stringify(body)),
        "response",
      );
      return (await json(response)) as Answer;
    },
    async kill(signal: NodeJS.Signals): Promise<void> {
      child.kill(signal);
      await exited;
    },
  };
}
