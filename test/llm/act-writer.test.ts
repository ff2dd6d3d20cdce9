import { expect, test } from "vitest";
import type { TokenModel } from "../../src/inference/token-model.js";
import { parseLine } from "../../src/language/read/line.js";
import { nextPieces } from "../../src/llm/act-grammar.js";
import { copyableWords } from "../../src/llm/act-prompt.js";
import { actWriter } from "../../src/llm/act-writer.js";
import { decode } from "../../src/llm/decode.js";

const signal = new AbortController().signal;
const tokenize = (text: string) => [...text].map((character) => character.codePointAt(0) as number);

/** A model with a token for each character. `weigh` scores the answer so far with a token added. */
function scripted(weigh: (answer: string) => number): TokenModel & { passes: number } {
  return {
    passes: 0,
    startTokens: [],
    tokenize,
    async rank(tokens, questions) {
      this.passes++;
      return questions.map(({ after, among }) => {
        const answer = String.fromCodePoint(...tokens.slice(0, after))
          .split("=>")
          .at(-1);
        const weights = among.map((token) => weigh(answer + String.fromCodePoint(token)));
        const total = weights.reduce((sum, weight) => sum + weight);
        return among
          .map((token, i) => ({ token, probability: (weights[i] as number) / total }))
          .sort((a, b) => b.probability - a.probability);
      });
    },
  };
}

const believing = (lines: Record<string, number>) =>
  scripted((answer) =>
    Object.entries(lines).reduce(
      (sum, [line, odds]) => sum + (` ${line}\n`.startsWith(answer) ? odds : 0),
      1e-9,
    ),
  );

const erratic = (seed: number) =>
  scripted(
    (answer) => 1 + (tokenize(answer).reduce((hash, code) => (hash * 31 + code * seed) % 1009, seed) % 97),
  );

test.each([
  ["shut every damper but the north one", "close every damper @ not the north one"],
  ["fan to 40%, then lock up", "set fan = 40%; lock"],
  ["give the ferns 2 litres at 6:30 for 20 days", "on ferns ~ water = 2 litres @ at 6:30 @ for 20 days"],
  ["water the roses with rain water", "on roses ~ water = rain water"],
  ["freezer to -18.5°c", "set freezer = -18.5°c"],
  ["once the hatch shuts lock it", "lock hatch @ when once the hatch @ closed shuts"],
  ["lamp on then off", "on lamp; off lamp"],
  ["打开 水泵", "on 水泵"],
  ["bit softer", "down ~ volume"],
  ["", "none"],
])("for %j it can write %j", async (utterance, line) => {
  const proposal = await actWriter(believing({ [line]: 1 }), true)({ utterance, signal });
  expect(proposal.line).toBe(line);
  expect(proposal.confidence).toBeCloseTo(1);
});

test.each([
  "explode pump",
  "on heater",
  "on pum",
  "on pump pump",
  "set pump = 2",
  "on pump ~ fire",
  "none pump",
])("it cannot write %j", async (line) => {
  const write = actWriter(believing({ [line]: 1 }), true);
  expect((await write({ utterance: "put the pump at 25", signal })).line).not.toBe(line);
});

test("whatever a model prefers, the line parses, copies whole words and does not depend on the guess", async () => {
  const said = copyableWords("set pump 2 and pumps 21 to 40% at 6:30, it's light");
  const task = {
    prompt: tokenize("=>"),
    nextPieces: (line: readonly string[]) => nextPieces(line, said),
    signal,
  };
  const lines = new Set<string>();
  for (let seed = 1; seed <= 300; seed++) {
    const run = (guess: string) => decode(erratic(seed), { ...task, guess: tokenize(guess), tokensMax: 200 });
    const answer = await run("");
    expect(await run(" set pump 2 = 40% @ at 6:30")).toEqual(answer);
    if (!answer) continue;
    lines.add(answer.text);
    const parsed = parseLine(answer.text);
    if (!parsed.ok) expect.unreachable(`${answer.text}: ${parsed.problem}`);
    const copied = parsed.request.flatMap(({ spans }) => spans.map(({ text }) => text)).join(" ");
    expect(said).toEqual(expect.arrayContaining(copied.split(" ").filter(Boolean)));
  }
  expect(lines.size).toBeGreaterThan(100);
});

test("a right draft takes one pass, and a wrong one changes nothing but the passes", async () => {
  const write = async (draft: string) => {
    const model = believing({ "on kiln fan @ for an hour": 1 });
    const utterance = "morning, please run the Kiln Fan for an hour";
    return { ...(await actWriter(model, true)({ utterance, draft, signal })), passes: model.passes };
  };
  const right = await write("on the Kiln Fan @ for an hour");
  expect(right).toMatchObject({ line: "on kiln fan @ for an hour", passes: 1 });
  for (const draft of ["off kiln fan @ for an hour", "on kiln", "on heater", "; ;"]) {
    const wrong = await write(draft);
    expect(wrong).toEqual({ ...right, passes: wrong.passes });
    expect(wrong.passes).toBeGreaterThan(1);
  }
});

test("a rejected line gives way to a credible second answer, with that answer's confidence", async () => {
  const write = actWriter(believing({ "on pump": 0.7, "on bilge pump": 0.3 }), true);
  const proposal = await write({
    utterance: "bilge pump on",
    rejected: { line: "on pump", problem: "which?" },
    signal,
  });
  expect(proposal.line).toBe("on bilge pump");
  expect(proposal.confidence).toBeCloseTo(0.3);
});

test("a rejected line with no credible rival gives none", async () => {
  const write = actWriter(believing({ "on pump": 0.99, "off pump": 0.01 }), true);
  const proposal = await write({
    utterance: "pump on",
    rejected: { line: "on pump", problem: "which?" },
    signal,
  });
  expect(proposal).toMatchObject({ line: "none", confidence: 0 });
});

test("too long a prompt or answer gives none, never a part", async () => {
  const write = actWriter(believing({ [`${"on pump; ".repeat(30)}off pump`]: 1 }), true);
  for (const utterance of ["pump", "pump ".repeat(100)]) {
    expect(await write({ utterance, signal })).toMatchObject({ line: "none", confidence: 0 });
  }
});
