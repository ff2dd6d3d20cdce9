/**
 * The whole recipe: `npm run retrain [-- reader|adapter] [--minutes N] [--threads N]`. It needs Python 3.11 or later.
 * Both start from the present file. The adapter resumes from its checkpoint, unless models/training/work/run is deleted.
 */
import { execFileSync } from "node:child_process";
import { copyFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { download } from "../../src/inference/download.js";
import { isIntact } from "../../src/inference/files.js";
import { defaultModelsFolder, findModel, sourceFiles } from "../../src/inference/manifest.js";
import { packagePath } from "../../src/inference/package-root.js";
import { readerPath } from "../../src/language/read/reader.js";
import encoder from "./encoder.json" with { type: "json" };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    minutes: { type: "string" },
    threads: { type: "string", default: "1" },
    exclude: { type: "string", multiple: true, default: [] },
  },
});
const [model = "reader"] = positionals;
if (model !== "reader" && model !== "adapter")
  throw new Error(`Name the reader or the adapter, not "${model}".`);
const isReader = model === "reader";
const here = (name: string) => packagePath(`models/training/${name}`);
const [base, data, run] = ["base", "data", "run"].map((name) => here(`work/${name}/${model}`)) as [
  string,
  string,
  string,
];
const python = here("work/venv/bin/python");
// glibc would otherwise hand each step's memory back to the system, and fault it in again on the next.
const env = { ...process.env, MALLOC_MMAP_THRESHOLD_: "2000000000", MALLOC_TRIM_THRESHOLD_: "8000000000" };
const execute = (program: string, ...args: string[]) =>
  execFileSync(program, args, { stdio: "inherit", env });
const script = (name: string, ...args: string[]) =>
  execute(process.execPath, "--import", "tsx", here(name), ...args);

await mkdir(base, { recursive: true });
const files = isReader
  ? encoder.map((file) => ({ ...file, path: join(base, file.name) }))
  : sourceFiles(findModel("default"), defaultModelsFolder());
for (const file of files) {
  if (!(await isIntact(file))) await download(file);
  if (!isReader) await copyFile(file.path, join(base, file.name));
}
const tokenizer = isReader ? ["--tokenizer", join(base, "tokenizer.json")] : [];
script("generate.ts", "--out", data, ...tokenizer, ...values.exclude.flatMap((file) => ["--exclude", file]));

execute("python3", "-m", "venv", here("work/venv"));
execute(python, "-m", "pip", "install", "--quiet", "--requirement", here("requirements.txt"));
const start = ["--start", isReader ? readerPath : packagePath("models/adapter.safetensors")];
const budget = ["--minutes", values.minutes ?? (isReader ? "27" : "40"), "--threads", values.threads];
execute(python, here(`train_${model}.py`), "--base", base, "--data", data, "--out", run, ...start, ...budget);
if (isReader) await copyFile(join(run, "reader.bin"), readerPath);
else script("pin.ts", join(run, "adapter.safetensors"));
