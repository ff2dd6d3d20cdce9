import { getFloat16 } from "@petamoriken/float16";
import { expect, test } from "vitest";
import { isIntact } from "../../src/inference/files.js";
import { findModel } from "../../src/inference/manifest.js";
import { packagePath } from "../../src/inference/package-root.js";
import { formats } from "../../src/inference/quantise.js";

const levelAt = {
  q8_0: (block: DataView, i: number) => block.getInt8(2 + i),
  q4_0: (block: DataView, i: number) => ((block.getUint8(2 + (i % 16)) >> (i < 16 ? 0 : 4)) & 15) - 8,
};

test.each([
  ["q8_0", 0.005],
  ["q4_0", 0.13],
] as const)("%s reads back within %f, a block of zeros included", (name, errorMax) => {
  const weights = Float32Array.from({ length: 96 }, (_, i) => (i < 64 ? Math.sin(i * 1.7) : 0));
  const { encode, bytesPerWeight } = formats[name];
  const { buffer } = encode(weights);
  for (const [i, weight] of weights.entries()) {
    const block = new DataView(buffer, (i - (i % 32)) * bytesPerWeight);
    expect(Math.abs(getFloat16(block, 0, true) * levelAt[name](block, i % 32) - weight)).toBeLessThan(
      errorMax,
    );
  }
});

test("the adapter in the package is the one that the manifest pins, and is under 20 MB", async () => {
  const adapter = findModel("default").build?.adapter ?? expect.unreachable();
  expect(await isIntact({ ...adapter, path: packagePath(`models/${adapter.name}`) })).toBe(true);
  expect(adapter.bytes).toBeLessThan(20e6);
});
