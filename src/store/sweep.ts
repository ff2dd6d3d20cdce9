import type { Store } from "./store.js";

const windowRows = 1_000;

/** Work that pauses wherever it yields, so that commands and deadlines never wait long for it. */
export type Chore = Generator<void>;

/** Goes through a table by `seq`, newest first, a window at a time. A small table takes no pause. */
export function* sweep(
  store: Store,
  table: string,
  visit: (window: { low: number; high: number }) => void,
): Chore {
  const highestBelow = (seq: number) =>
    store.get<{ seq: number | null }>(`SELECT max(seq) AS seq FROM ${table} WHERE seq < ?`, seq)?.seq ??
    undefined;
  for (let high = highestBelow(Number.MAX_SAFE_INTEGER); high !== undefined; ) {
    const low = high - windowRows + 1;
    visit({ low, high });
    high = highestBelow(low);
    if (high !== undefined) yield;
  }
}
