import type { Span } from "./bus.js";
import type { Point } from "./point.js";

/** Well inside the protocol's 125 registers, which small devices often cannot buffer. */
const blockSizeMax = 32;

/** Points that are read in one request. */
export interface Block extends Span {
  points: Point[];
  pollMs: number;
  dueMs: number;
  misses: number;
}

export function blockOf(point: Point): Block {
  const { unit, table, address, size, pollMs } = point;
  return { unit, table, address, size, pollMs, points: [point], dueMs: 0, misses: 0 };
}

/** Joins neighbours only: a unit may refuse a request that spans an address which it lacks. */
export function planBlocks(points: Point[]): Block[] {
  const blocks: Block[] = [];
  for (const point of points.toSorted((a, b) => a.address - b.address)) {
    const end = point.address + point.size;
    const block = blocks.find(
      ({ unit, table, pollMs, address, size }) =>
        unit === point.unit &&
        table === point.table &&
        pollMs === point.pollMs &&
        point.address <= address + size &&
        end - address <= blockSizeMax,
    );
    if (block) {
      block.points.push(point);
      block.size = Math.max(block.size, end - block.address);
    } else {
      blocks.push(blockOf(point));
    }
  }
  return blocks;
}
