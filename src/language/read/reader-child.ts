/** The process that runs the reader's network. */
import { readFileSync } from "node:fs";
import { BridleError, messageOf } from "../../core/errors.js";
import { integers, openSession, type Session } from "../../inference/onnx.js";
import { serve } from "../../inference/serve.js";
import { clauseLists, wordLists } from "./tags.js";
import { tokeniser } from "./tokens.js";

export interface Shown {
  shown: string[][];
  named: boolean[];
}

const tokensMax = 400;
let model: { session: Session; tokenise: ReturnType<typeof tokeniser> } | undefined;

serve<{ path: string } | Shown>(async (request) => {
  if (!("path" in request)) return score(request);
  try {
    const file = readFileSync(request.path);
    const end = file.indexOf("\n");
    const { vocabulary, lists } = JSON.parse(file.toString("utf8", 0, end));
    if (JSON.stringify(lists) !== JSON.stringify([wordLists, clauseLists]))
      throw new Error("it was trained on other lists");
    model = { session: await openSession(file.subarray(end + 1), 1), tokenise: tokeniser(vocabulary) };
  } catch (error) {
    throw new BridleError(
      "model_unavailable",
      `The reader could not load ${request.path} (${messageOf(error)}). Install Bridle again.`,
    );
  }
  await score({ shown: [["▁hello"]], named: [false] });
  // The file's buffer is held until this call has ended.
  setImmediate(() => globalThis.gc?.());
  return undefined;
});

/** A row of scores for each word. None if the words are too many to read whole. */
async function score({ shown, named: isNamed }: Shown): Promise<Float32Array[]> {
  if (!model) return [];
  const { ids, named, firsts } = model.tokenise(shown, isNamed);
  if (ids.length > tokensMax) return [];
  const { rows } = await model.session.run({
    ids: integers(ids, [1, ids.length]),
    named: integers(named, [1, ids.length]),
  });
  const scores = rows?.data as Float32Array;
  const width = scores.length / ids.length;
  return firsts.map((at) => scores.slice(at * width, (at + 1) * width));
}
