import { spawn } from "node:child_process";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { onTestFinished, vi } from "vitest";

const main = resolve("dist/cli/main.js");

/** The built `bridle` command, working in `folder` and blind to any other instance on this machine. */
export function bridleIn(folder: string, env: Record<string, string> = {}) {
  const start = (...args: string[]) => {
    const { BRIDLE_CONFIG: _config, BRIDLE_TOKEN: _token, ...inherited } = process.env;
    const child = spawn(process.execPath, [main, ...args], {
      cwd: folder,
      env: { ...inherited, XDG_STATE_HOME: join(folder, "state"), ...env },
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    const exited = once(child, "close").then(([code]) => ({ code, ...output }));
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await exited;
    });
    const logs = () =>
      output.stderr
        .split("\n")
        .slice(0, -1)
        .filter((line) => line.startsWith("{"))
        .map((line) => JSON.parse(line));
    /** The first JSON log line that `fits`, once there is one. */
    const logged = (fits: (line) => boolean, timeout = 30_000) =>
      vi.waitFor(
        () => {
          const line = logs().find(fits);
          if (!line) throw new Error(`Not logged yet. So far:\n${output.stderr.slice(-3_000)}`);
          return line;
        },
        { timeout, interval: 20 },
      );
    return { child, output, exited, logs, logged };
  };
  return {
    start,
    run: (...args: string[]) => start(...args).exited,
    /** `bridle run`, once it listens. */
    async serve(...args: string[]) {
      const running = start("run", ...args);
      const { url } = await running.logged(({ type }) => type === "listening");
      return { ...running, url };
    },
  };
}
