import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { misspell, restyle } from "../../models/training/augment.js";
import { buildDataset, drawExample } from "../../models/training/dataset.js";
import { type Example, findProblem, utteranceKey } from "../../models/training/example.js";
import { isHeldAside, loadFreehand } from "../../models/training/freehand.js";
import { loadGrammar } from "../../models/training/grammar.js";
import { Random } from "../../models/training/random.js";
import { drawLesson, loadWishes } from "../../models/training/wishes.js";
import { topics, verbs } from "../../src/language/action.js";

const folder = mkdtempSync(join(tmpdir(), "bridle-training-"));
afterAll(() => rmSync(folder, { recursive: true }));

const grammar = (seed = 1) => loadGrammar(new Random(seed));
const switchOn = (target: string): Example => ({
  utterance: `get ${target} whirring`,
  actions: [{ verb: "on", target, when: [] }],
});
const freehand = Array.from({ length: 200 }, (_, index) => switchOn(`widget ${index}`));
const build = (seed: number, excluded: string[] = []) =>
  buildDataset(grammar(seed), { count: 1500, freehand, wishes: [], excluded });

describe("drawn examples", () => {
  const rules = grammar();
  const drawn = Array.from({ length: 10_000 }, () => drawExample(rules));
  const actions = drawn.flatMap((example) => example.actions);

  it("use every verb, topic and kind of context", () => {
    expect(new Set(actions.map(({ verb }) => verb))).toEqual(new Set(verbs));
    expect(new Set(actions.flatMap(({ topic }) => topic ?? []))).toEqual(new Set(topics));
    expect(new Set(drawn.flatMap(({ context }) => context?.kind ?? [])).size).toBe(3);
  });

  it("speak no markup", () => {
    expect(drawn.filter(({ utterance }) => /[[\]{}<>()#~^|*=@]/.test(utterance))).toEqual([]);
  });

  it("leave no delay out of a command's label", () => {
    const delayed = drawn.filter(
      (example) => example.actions[0]?.verb === "on" && /\bin \d+ minutes/.test(example.utterance),
    );
    expect(delayed.length).toBeGreaterThan(5);
    expect(delayed.filter((example) => example.actions.every(({ when }) => !when.length))).toEqual([]);
  });
});

describe("augmentation", () => {
  it("misspells the label with the utterance", () => {
    const rules = grammar();
    const changed = Array.from({ length: 50 }, () => misspell(switchOn("conveyor"), rules));
    expect(changed.some(({ actions }) => actions[0]?.target !== "conveyor")).toBe(true);
    expect(changed.flatMap((example) => findProblem(example) ?? [])).toEqual([]);
  });

  it("keeps a question mark that alone makes a question", () => {
    const rules = grammar();
    const question: Example = {
      utterance: "fan on?",
      actions: [{ verb: "read", target: "fan", when: [] }],
    };
    for (let run = 0; run < 50; run++) expect(restyle(question, rules, 2).utterance).toMatch(/\?$/);
  });
});

describe("freehand files", () => {
  it("have each bad line reported and the rest kept", () => {
    const lines = [
      "And the west one\topen west one\tlast: open east hatch",
      "start the auger\ton conveyor",
      "start the auger\tspin auger",
      "start the auger",
      "start the auger\ton auger\tbefore: off auger",
    ];
    writeFileSync(join(folder, "mixed.tsv"), lines.join("\r\n"));
    const { examples, problems } = loadFreehand(folder);
    expect(examples.map(({ context }) => context?.text)).toEqual(["open east hatch"]);
    expect(problems).toEqual([
      'mixed.tsv:2: "conveyor" was not said',
      expect.stringContaining('mixed.tsv:3: "spin" is not one of'),
      "mixed.tsv:4: no action line follows a tab",
      expect.stringContaining("mixed.tsv:5: "),
    ]);
  });

  it("in the repository are all valid", () => {
    const { examples, problems } = loadFreehand("models/training/freehand");
    expect(examples.length).toBeGreaterThan(1000);
    expect(problems).toEqual([]);
  });
});

describe("dataset", () => {
  const dataset = build(1);

  it("depends on the seed alone", () => {
    expect(build(1)).toEqual(dataset);
    expect(build(2).train).not.toEqual(dataset.train);
  });

  it("has the size asked for, a third of it freehand, and no repeats", () => {
    expect(new Set(dataset.train.map(({ prompt }) => prompt)).size).toBe(1500);
    expect(dataset.freehandInTrain / 1500).toBeCloseTo(0.33, 2);
  });

  it("trains on no form of a line that is held aside", () => {
    const answers = freehand.filter(isHeldAside).map(({ actions }) => ` on ${actions[0]?.target}\n`);
    expect(answers.length).toBeGreaterThan(5);
    expect(dataset.valid.map(({ answer }) => answer)).toEqual(expect.arrayContaining(answers));
    expect(dataset.train.filter(({ answer }) => answers.includes(answer))).toEqual([]);
  });

  it("drops excluded utterances, whatever their case and punctuation", () => {
    const { train, valid } = build(
      1,
      freehand.map(({ utterance }) => `${utterance.toUpperCase()}!`),
    );
    expect([...train, ...valid].filter(({ prompt }) => prompt.includes("whirring"))).toEqual([]);
  });
});

describe("generate.ts", { timeout: 120_000 }, () => {
  const out = join(folder, "out");
  const generate = (...options: string[]) =>
    spawnSync(
      process.execPath,
      ["--import", "tsx", "models/training/generate.ts", "--out", out, "--count", "200", ...options],
      { encoding: "utf8" },
    );
  const utterances = () =>
    readFileSync(join(out, "train.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => utteranceKey(JSON.parse(line).prompt.split("|").at(-1)));

  it("leaves out the texts and later turns of several files", () => {
    expect(generate().status).toBe(0);
    const all = utterances();
    const [first, second] = [join(folder, "first.jsonl"), join(folder, "second.jsonl")];
    const turns = all.slice(100).map((say) => `{"then":[{"say":"${say}"}]}`);
    writeFileSync(
      first,
      all
        .slice(0, 100)
        .map((text) => JSON.stringify({ text }))
        .join("\n"),
    );
    writeFileSync(second, turns.join("\n"));
    expect(generate("--exclude", first, second).status).toBe(0);
    expect(utterances()).toHaveLength(200);
    expect(utterances().filter((key) => all.includes(key))).toEqual([]);
    expect(readdirSync(out).sort()).toEqual(["train.jsonl", "valid.jsonl"]);
  });

  it("names a broken line without quoting it", () => {
    const broken = join(folder, "broken.jsonl");
    writeFileSync(broken, "a held-back sentence\n");
    const { status, stderr } = generate("--exclude", broken);
    expect(status).toBe(1);
    expect(stderr).toContain("broken.jsonl:1");
    expect(stderr).not.toContain("held-back sentence");
  });
});

describe("wishes", () => {
  const wishes = loadWishes(join(import.meta.dirname, "../../models/training/wishes"));

  it("teach both passes, and a shortlist that lacks the device is answered with none", () => {
    const random = new Random(1);
    const lessons = wishes.map((wish) => ({ wish, lesson: drawLesson(wish, random) }));
    const shown = lessons.filter(({ lesson }) => lesson.context);
    expect(shown.length).toBeGreaterThan(lessons.length / 2);
    expect(shown.length).toBeLessThan(lessons.length);
    for (const { wish, lesson } of shown) {
      const isListed = lesson.context.text.split(", ").includes(wish.choice.target);
      expect(lesson.actions).toEqual(isListed ? [wish.choice] : []);
    }
  });

  it("are refused, by file and line, when the choice is not on the site", () => {
    const own = mkdtempSync(join(folder, "wishes-"));
    writeFileSync(join(own, "a.tsv"), "# big winch, lamp\nhaul it in\ton haul\ton winch\n");
    expect(() => loadWishes(own)).toThrow("a.tsv:2: its choice is not on the site");
  });
});
