/** Prints what each example costs on an Uno: npx tsx scripts/firmware/sizes.ts */
import { exampleNames, Workshop } from "./toolchain.js";

const workshop = new Workshop();
try {
  const baseline = workshop.baseline();
  console.table(
    exampleNames().map((name) => {
      const { flashBytes, ramBytes } = workshop.build(`examples/${name}`);
      return {
        example: name,
        flashBytes,
        ramBytes,
        addedFlashBytes: flashBytes - baseline.flashBytes,
        addedRamBytes: ramBytes - baseline.ramBytes,
      };
    }),
  );
} finally {
  workshop.remove();
}
