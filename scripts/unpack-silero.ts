/**
 * Puts Silero's model in the models folder from its makers' PyPI wheel, for a machine that cannot reach
 * GitHub. It is the same file, and is checked against the manifest's hash. Needs python3 with pip.
 */
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isIntact, partialOf, publishPartial } from "../src/inference/files.js";
import { defaultModelsFolder, findModel, sourceFiles } from "../src/inference/manifest.js";
import { voiceModels } from "../src/voice/models.js";

const wheel = "silero-vad==6.3";

for (const file of sourceFiles(findModel(voiceModels.detector), defaultModelsFolder())) {
  if (await isIntact(file)) continue;
  const folder = mkdtempSync(join(tmpdir(), "bridle-silero-"));
  try {
    const options = ["--quiet", "--no-deps", "--no-compile", "--only-binary=:all:", "--target", folder];
    execFileSync("python3", ["-m", "pip", "install", ...options, wheel], { stdio: "inherit" });
    const unpacked = { ...file, path: join(folder, "silero_vad", "data", file.name) };
    if (!(await isIntact(unpacked)))
      throw new Error(`${file.name} in ${wheel} does not have the manifest's hash.`);
    mkdirSync(dirname(file.path), { recursive: true });
    copyFileSync(unpacked.path, partialOf(file).path);
    await publishPartial(file);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
console.log(`${voiceModels.detector} is ready.`);
