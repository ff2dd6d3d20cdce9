/** Wishes at invented sites, each labelled for both of the model's passes. labelling.md describes the files. */
import type { Action } from "../../src/language/action.js";
import type { Example } from "./example.js";
import { parseLine, readLines } from "./freehand.js";
import type { Random } from "./random.js";

export interface Wish {
  /** As the model first reads it, with no sight of the site. */
  example: Example;
  /** What it means among the site's devices. */
  choice: Action;
  devices: string[];
}

const firstPassShare = 0.36;
const absentShare = 0.08;

export function loadWishes(folder: string): Wish[] {
  let devices: string[] = [];
  return readLines(folder).flatMap(({ line, where }) => {
    if (line.startsWith("# ")) {
      devices = line.slice(2).split(", ");
      return [];
    }
    const [utterance, first, second] = line.split("\t");
    try {
      const [choice] = parseLine(`${utterance}\t${second}\tdevices: ${devices.join(", ")}`).actions;
      if (!choice || !devices.includes(choice.target)) throw new Error("its choice is not on the site");
      return [{ example: parseLine(`${utterance}\t${first}`), choice, devices }];
    } catch (error) {
      throw new Error(`${where}: ${(error as Error).message}`);
    }
  });
}

/** One way to learn from a wish: its first pass, or a shortlist that holds or lacks its device. */
export function drawLesson({ example, choice, devices }: Wish, random: Random): Example {
  if (random.chance(firstPassShare)) return example;
  const isAbsent = random.chance(absentShare);
  const others = random.shuffled(devices.filter((name) => name !== choice.target));
  const shown = [...others.slice(0, random.integer(1, 4)), ...(isAbsent ? [] : [choice.target])];
  return {
    utterance: example.utterance,
    actions: isAbsent ? [] : [choice],
    context: { kind: "devices", text: random.shuffled(shown).join(", ") },
  };
}
