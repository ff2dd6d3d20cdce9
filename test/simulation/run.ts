/** npx tsx test/simulation/run.ts COUNT [FIRST_SEED]: stops at the first broken promise, and tells its story. */
import { liveDay, type Tally } from "./day.js";

const [count = 1_000, first = 1] = process.argv.slice(2).map(Number);
// Every abort builds an error, and its stack trace costs more than the rest of it.
Error.stackTraceLimit = 0;
const tally: Tally = {};
for (let seed = first; seed < first + count; seed++) {
  const broken = await liveDay(seed, tally);
  if (!broken) continue;
  console.log(broken);
  process.exit(1);
}
console.log(`${count} seeds from ${first} kept every promise.`, tally);
