/** Makes an adapter Bridle's own: `tsx models/training/pin.ts ADAPTER` copies it in and updates the manifest. */
import { createHash } from "node:crypto";
import { copyFile, stat, writeFile } from "node:fs/promises";
import { convertToGguf } from "../../src/inference/convert.js";
import { sha256Of } from "../../src/inference/files.js";
import { conversionOf } from "../../src/inference/install.js";
import { defaultModelsFolder, listModels, manifestPath } from "../../src/inference/manifest.js";

const [adapterPath] = process.argv.slice(2);
const models = listModels();
const entry = models.find(({ alias }) => alias === "default");
if (!adapterPath || !entry?.build?.adapter) throw new Error("Usage: tsx models/training/pin.ts ADAPTER");

const conversion = conversionOf(entry, defaultModelsFolder());
const hash = createHash("sha256");
let bytes = 0;
for await (const chunk of convertToGguf({ ...conversion, adapterPath })) {
  hash.update(chunk);
  bytes += chunk.length;
}
const sha256 = hash.digest("hex");
const { build } = entry;
build.output = { name: `bridle-act-${build.quantisation}-${sha256.slice(0, 8)}.gguf`, bytes, sha256 };
entry.build.adapter.bytes = (await stat(adapterPath)).size;
entry.build.adapter.sha256 = await sha256Of(adapterPath);
await copyFile(adapterPath, conversion.adapterPath as string);
await writeFile(manifestPath, `${JSON.stringify({ models }, null, 2)}\n`);
console.log(`Pinned ${build.output.name}. "bridle models pull" builds it.`);
