/** Installs Bridle as a user would, outside the checkout, and uses the command, the types and the native parts. */
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/folder.js";

const checkout = resolve(".");
const installMs = 900_000;

// What `npm run` sets would make the inner npm work on this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(config_local_prefix|package_|lifecycle_)/.test(name),
  ),
);
const run = async (cwd: string, command: string, ...args: string[]) =>
  (
    await promisify(execFile)(command, args, {
      cwd,
      env: { ...env, XDG_STATE_HOME: join(cwd, "state") },
      maxBuffer: 2 ** 26,
    })
  ).stdout;

const program = `import { createRuntime, type TurnResult } from "bridle";
const config = { model: "none", links: { bench: { type: "sim" } }, devices: { mixer: { kind: "switch" } } };
const runtime = await createRuntime({ config, storage: "memory" });
await runtime.start();
const result: TurnResult = await runtime.ask("turn on the mixer");
// @ts-expect-error The types are real: this is no stop reason.
console.log(result.actions[0]?.status, result.stopReason === "finished");
await runtime.stop();
`;

const sources = {
  tarball: async (folder) =>
    join(
      folder,
      JSON.parse(
        await run(checkout, "npm", "pack", "--json", "--ignore-scripts", "--pack-destination", folder),
      )[0].filename,
    ),
  "git URL": async () => `git+file://${checkout}`,
};

test.each(Object.keys(sources))(
  "from the %s",
  async (source) => {
    const folder = scratchFolder({ "package.json": '{ "type": "module" }', "use.ts": program });
    await run(folder, "npm", "install", await sources[source](folder));
    const bridle = join(folder, "node_modules/.bin/bridle");

    const asked = JSON.parse(
      await run(folder, bridle, "ask", "the tomatoes could do with a drink for 2 seconds", "--json"),
    );
    expect(asked).toMatchObject({ route: "matcher", actions: [{ device: "pump", status: "confirmed" }] });

    await run(
      folder,
      join(checkout, "node_modules/.bin/tsc"),
      "use.ts",
      "--strict",
      "--module",
      "nodenext",
      "--target",
      "es2023",
      "--skipLibCheck",
    );
    expect(await run(folder, "node", "use.js")).toBe("confirmed false\n");

    const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
    const natives = ["onnxruntime-node", "serialport", "koffi"].filter((name) => name in dependencies);
    const loading = `process.env.ORT_DISABLE_TELEMETRY = "1"; for (const name of ${JSON.stringify(natives)}) await import(name); console.log("loaded")`;
    expect(await run(join(folder, "node_modules/bridle"), "node", "--input-type=module", "-e", loading)).toBe(
      "loaded\n",
    );
  },
  installMs,
);
