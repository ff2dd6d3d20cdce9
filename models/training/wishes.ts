/** Wishes at invented sites, each with the device that is meant. labelling.md describes the files. */
import { type Example, readLines, readMarkup } from "./example.js";
import type { Random } from "./random.js";

export interface Wish {
  /** As it is first read, with no sight of the site. */
  example: Example;
  /** The line for the device that is meant. */
  choice: string;
  devices: string[];
}

const absentShare = 0.08;

export function loadWishes(folder: string): Wish[] {
  let devices: string[] = [];
  return readLines(folder, (line): Wish[] => {
    if (line.startsWith("@ ")) {
      devices = line.slice(2).split(", ");
      return [];
    }
    const [markup = "", choice = ""] = line.split("\t");
    if (!devices.some((name) => choice.includes(name))) throw new Error("its choice is not on the site");
    return [{ example: readMarkup(markup), choice, devices }];
  }).flat();
}

/** A shortlist that holds or lacks the wish's device, and the line for it. */
export function drawShortlist(
  { choice, devices }: Wish,
  random: Random,
): { shortlist: string[]; line: string } {
  const isAbsent = random.chance(absentShare);
  const isMeant = (name: string) => choice.includes(name);
  const others = random.shuffled(devices.filter((name) => !isMeant(name))).slice(0, random.integer(1, 4));
  const shortlist = random.shuffled([...others, ...(isAbsent ? [] : devices.filter(isMeant))]);
  return { shortlist, line: isAbsent ? "none" : choice };
}
