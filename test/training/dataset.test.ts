import { expect, test } from "vitest";
import { Augmenter } from "../../models/training/augment.js";
import { linePair } from "../../models/training/dataset.js";
import { readLines, readMarkup, requestOf, speechOf } from "../../models/training/example.js";
import { loadGrammar } from "../../models/training/grammar.js";
import { Random } from "../../models/training/random.js";
import { loadWishes } from "../../models/training/wishes.js";
import { packagePath } from "../../src/inference/package-root.js";
import { locales } from "../../src/language/packs.js";
import { kinds } from "../../src/language/request.js";

const examplesIn = (locale) =>
  readLines(packagePath(`models/training/examples/${locale}`), (line) => readMarkup(line, locale));

test.each([
  [
    "#on ~water [at: at six] give [the ferns] [= 2 litres]",
    " at six give the ferns 2 litres =>",
    " on ferns ~ water = 2 litres @ at six\n",
  ],
  [
    "#close shut [my hatch] ; #lock and lock [it]",
    " shut my hatch and lock it =>",
    " close hatch; lock it\n",
  ],
  ["#leave don't start [the auger]", " don't start the auger =>", " leave auger\n"],
])("%s is a prompt and an answer", (markup, prompt, answer) => {
  expect(linePair(readMarkup(markup))).toEqual({ prompt, answer });
});

test.each(["#explode [the pump]", "#on ~fire [the pump]", "#on [whence: the pump]", "#on [the pump"])(
  "%s is refused",
  (markup) => {
    expect(() => readMarkup(markup)).toThrow();
  },
);

test.each(locales)("the examples in %s are well formed, and show every kind", (locale) => {
  const shown = new Set(examplesIn(locale).flatMap(({ clauses }) => clauses.map(({ kind }) => kind)));
  expect(kinds.filter((kind) => !shown.has(kind))).toEqual([]);
});

test("the grammar and the wishes are well formed", () => {
  const grammar = loadGrammar(new Random(1));
  for (let round = 0; round < 2_000; round++)
    expect(speechOf(readMarkup(grammar.draw("example")))).not.toMatch(/[[\]<>#~|]/);
  expect(loadWishes(packagePath("models/training/wishes")).length).toBeGreaterThan(500);
});

test("a rewording keeps the kind, the choices and the roles of what it rewords", () => {
  const examples = examplesIn("en");
  const augmenter = new Augmenter(loadGrammar(new Random(1)), examples);
  const shapeOf = (example) =>
    requestOf(example).map(({ spans, ...rest }) => [rest, spans.map(({ role }) => role)])[0];
  for (const example of examples.filter((_, at) => at % 20 === 0))
    expect(shapeOf(augmenter.reword(example))).toEqual(shapeOf(example));
});
