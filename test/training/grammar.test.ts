import { describe, expect, it } from "vitest";
import { Grammar } from "../../models/training/grammar.js";
import { Random } from "../../models/training/random.js";

function sentences(source: string): string[] {
  const grammar = new Grammar(source, new Random(1));
  return [...new Set(Array.from({ length: 200 }, () => grammar.draw("start")))].sort();
}

describe("grammar", () => {
  it("draws every choice, nested or on a later line", () => {
    expect(sentences("start: a (b|(c|d) e|)\n  2*f")).toEqual(["a", "a b", "a c e", "a d e", "f"]);
  });

  it("binds a rule inside one reference only", () => {
    const source = "start: <ask t=pump> <ask>\nask: run <t>\nt: fan\npump: pump";
    expect(sentences(source)).toEqual(["run pump run fan"]);
  });

  it("repeats pinned words within a sentence and not beyond", () => {
    expect(sentences("start: <&x> <&x>\nx: a | b")).toEqual(["a a", "b b"]);
  });

  it("says numbers in digits and in words", () => {
    expect(sentences("start: <21-21> <d7-7>")).toEqual(["21 7", "twenty one 7"]);
  });

  it.each([
    ["start: <missing>", /no rule named "missing"/],
    ["start: a\nstart: b", /defined twice/],
    ["start: (a|b", /left open/],
  ])("names the fault in %j", (source, message) => {
    expect(() => sentences(source)).toThrow(message);
  });
});
