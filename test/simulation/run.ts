/** npx tsx test/simulation/run.ts gate|rules COUNT [FIRST_SEED]: stops at the first broken promise, and tells its story. */
import { liveDay, type Tally } from "./day.js";
import { liveRulesDay } from "./rules/day.js";

const live = process.argv[2] === "rules" ? liveRulesDay : liveDay;
const [count = 1_000, first = 1] = process.argv.slice(3).map(Number);
// Every abort builds an error, and its stack trace costs more than the rest of it.
Error.stackTraceLimit = 0;
const tally: Tally = {};
for (let seed = first; seed < first + count; seed++) {
  const broken = await live(seed, tally);
  if (!broken) continue;
  console.log(broken);
  process.exit(1);
}
console.log(`${count} seeds from ${first} kept every promise.`, tally);
