import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, onTestFinished } from "vitest";
import { BenchBoard } from "../../scripts/firmware/bench-board.js";
import { Workshop } from "../../scripts/firmware/toolchain.js";
import { tempFolder, until } from "../serial/live.js";

/** Gives a function that plugs in an emulated Uno which runs the given sketch. */
export function useBench() {
  const workshop = new Workshop();
  afterAll(() => workshop.remove());
  const built = new Map<string, string>();
  return async (sketch: string, { resets = true, source = "" } = {}) => {
    if (!built.has(sketch)) {
      built.set(sketch, (source ? workshop.buildSource(sketch, source) : workshop.build(sketch)).hexPath);
    }
    const folder = tempFolder();
    const board = new BenchBoard(built.get(sketch));
    onTestFinished(() => board.remove());
    const path = join(folder, "ttyACM0");
    await board.order({ do: "plug", path, resets });
    await until(() => existsSync(path));
    return { board, folder, path };
  };
}
