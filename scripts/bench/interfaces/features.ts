/** What can be asked in words. Each reply is checked, so that a quick refusal never passes for speed. */
import { cropOf, type Site } from "./site.js";

/** One timed piece of work. `index` counts up, and varies the input. */
export type Job = (index: number) => Promise<unknown>;
export type Jobs = Record<string, Job>;
export type Say = (text: string, session: string) => Promise<string>;

export const sessions = ["plain", "timed", "state", "group", "notes", "listing", "making", "set"];

export const bayOf = ({ bays }: Site, index: number) => ((index * 37) % bays) + 1;
export const recordedBayOf = ({ bays, recordedBays }: Site, index: number) =>
  ((index * 37) % (recordedBays || bays)) + 1;

export function demand(answer: unknown, expected: RegExp): void {
  const text = typeof answer === "string" ? answer : JSON.stringify(answer);
  if (!expected.test(text)) throw new Error(`Expected ${expected}, and got: ${text.slice(0, 300)}`);
}

export function plainCommand(site: Site, index: number): string {
  const bay = bayOf(site, index);
  const wordings = [
    `turn on the bay ${bay} lamp`,
    `bay ${bay} auger off`,
    `dim the lamp in bay ${bay} to ${10 + (index % 80)}%`,
    `please open the bay ${bay} hatch`,
    `switch the bay ${bay} lamp off`,
    `shut the bay ${bay} hatch`,
    `start the bay ${bay} auger`,
  ];
  return wordings[index % wordings.length] ?? "";
}

export const done = /^(Turned|Set|Opened|Closed|Started)/;

export function spokenJobs(site: Site, say: Say, speaker: string): Jobs {
  const turn = async (session: string, text: string, expected: RegExp) =>
    demand(await say(text, session), expected);
  const bay = (index: number) => bayOf(site, index);
  const shelf = (index: number) => `shelf ${speaker}${index}`;
  return {
    "plain command": (index) => turn("plain", plainCommand(site, index), done),
    "timed command": (index) =>
      turn("timed", `run the bay ${bay(index)} auger for ${20 + (index % 30)} minutes`, /^Turned on .* for/),
    "state question": (index) =>
      index % 2
        ? turn("state", `how warm is it in bay ${bay(index)}`, /19/)
        : turn("state", `is the bay ${bay(index)} lamp on`, /Lamp is (on|off)/),
    "question about all": (index) =>
      turn("group", index % 2 ? "which lamps are on" : "are all the hatches shut", /Lamp|Hatch|No|Yes|all/i),
    remember: (index) => turn("notes", `remember that the ${cropOf(index)} is on ${shelf(index)}`, /^Noted/),
    recall: (index) =>
      turn("notes", `what do you know about the ${cropOf(index % 3)} on ${shelf(index % 3)}`, /is on shelf/),
    "list automations": (index) =>
      turn("listing", index % 2 ? "what is scheduled?" : "what runs next?", /Bay|Nothing/i),
    async "make, confirm and cancel an automation"(index) {
      const wish =
        index % 2
          ? `open the bay ${bay(index)} hatch at ${1 + (index % 11)}:35 pm on weekdays`
          : `if the bay ${bay(index)} temperature goes above ${40 + index}, turn off the bay ${bay(index)} lamp`;
      await turn("making", wish, /yes/i);
      await turn("making", "yes", /^(?!I did not)/);
      const reply = await say("cancel that", "making");
      demand(/yes/i.test(reply) ? await say("yes", "making") : reply, /cancelled/i);
    },
  };
}
