/**
 * The whole recipe: `npm run retrain [-- --minutes N --threads N]`. It needs Python 3.11 or later.
 * Run it again to resume; delete models/training/work/run to start afresh.
 */
import { execFileSync } from "node:child_process";
import { copyFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { download } from "../../src/inference/download.js";
import { isIntact } from "../../src/inference/files.js";
import { defaultModelsFolder, findModel, sourceFiles } from "../../src/inference/manifest.js";
import { packagePath } from "../../src/inference/package-root.js";

const { values } = parseArgs({
  options: {
    minutes: { type: "string", default: "155" },
    threads: { type: "string", default: "1" },
    exclude: { type: "string", multiple: true, default: [] },
  },
});
const here = (name: string) => packagePath(`models/training/${name}`);
const [base, data, run, venv] = [here("work/base"), here("work/data"), here("work/run"), here("work/venv")];
// glibc would otherwise hand each step's memory back to the system, and fault it in again on the next.
const env = { ...process.env, MALLOC_MMAP_THRESHOLD_: "2000000000", MALLOC_TRIM_THRESHOLD_: "8000000000" };
const execute = (program: string, ...args: string[]) =>
  execFileSync(program, args, { stdio: "inherit", env });
const script = (name: string, ...args: string[]) =>
  execute(process.execPath, "--import", "tsx", here(name), ...args);

await mkdir(base, { recursive: true });
for (const file of sourceFiles(findModel("default"), defaultModelsFolder())) {
  if (!(await isIntact(file))) await download(file);
  await copyFile(file.path, join(base, file.name));
}
script("generate.ts", "--out", data, ...values.exclude.flatMap((file) => ["--exclude", file]));

const python = join(venv, "bin", "python");
execute("python3", "-m", "venv", venv);
execute(python, "-m", "pip", "install", "--quiet", "--requirement", here("requirements.txt"));
const folders = ["--base", base, "--data", data, "--out", run];
execute(python, here("train.py"), ...folders, "--minutes", values.minutes, "--threads", values.threads);
script("pin.ts", join(run, "adapter.safetensors"));
