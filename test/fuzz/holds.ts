import fc from "fast-check";

const numRuns = Number(process.env.BRIDLE_FUZZ_RUNS ?? 500);
const seed = Number(process.env.BRIDLE_FUZZ_SEED ?? 1);

/** `check` may return true for an input that was understood. At least `shareMin` must be, or the run proves little. */
export async function holds<T>(inputs: fc.Arbitrary<T>, check: (input: T) => unknown, shareMin = 0) {
  let understood = 0;
  const counted = async (input: T) => {
    if ((await check(input)) === true) understood++;
  };
  await fc.assert(fc.asyncProperty(inputs, counted), { numRuns, seed });
  if (understood < numRuns * shareMin)
    throw new Error(`Only ${understood} of ${numRuns} inputs were understood.`);
}

export const oneOf = (words: string) => fc.constantFrom(...words.split(" "));

/** Runs of a language's own words, with the odd number and stray text among them. */
export function salad(words: string, maxLength = 8, joint = " ") {
  const piece = fc.oneof(
    { weight: 20, arbitrary: oneOf(words) },
    { weight: 4, arbitrary: fc.nat(70).map(String) },
    { weight: 1, arbitrary: oneOf(`0 -1 1.5 1e999 ${"9".repeat(30)} constructor __proto__`) },
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 3 }) },
  );
  return fc.array(piece, { minLength: 1, maxLength }).map((pieces) => pieces.join(joint));
}

/** The bytes in pieces, as reads would bring them. */
export function inPieces(bytes: Buffer, cuts: number[]): Buffer[] {
  const ends = [...new Set([...cuts.map((cut) => cut % bytes.length), bytes.length])]
    .filter(Boolean)
    .sort((a, b) => a - b);
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
}
