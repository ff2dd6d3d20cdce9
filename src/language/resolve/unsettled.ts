/** What to say when a target cannot be settled, and how the answer comes back in. */
import { namesOf } from "../replies/devices.js";
import { type Clause, said } from "../request.js";
import type { Located } from "./devices.js";
import type { Entry } from "./entry.js";
import { ask, type Hearing, Unsettled } from "./hearing.js";

const candidatesMax = 50;
const choicesMax = 4;

export function chosenIn({ chosen, catalogue }: Hearing) {
  return (about: string) =>
    chosen && Object.hasOwn(chosen, about) ? catalogue.entriesOf(chosen[about] ?? []) : undefined;
}

export function askWhich(entries: Entry[], about: string, hearing: Hearing): never {
  const { say, catalogue } = hearing;
  const ids = entries.length > candidatesMax ? [] : entries.map(({ device }) => device.id);
  const names = namesOf(
    entries.slice(0, candidatesMax).map(({ device }) => device.id),
    catalogue.site,
    say,
  );
  const text =
    names.length > choicesMax
      ? say("whichOfMany", names.slice(0, 2))
      : say(
          names.length > 1 ? "whichOf" : names.length === 1 ? "doYouMean" : "whichDevice",
          say.either(names),
        );
  return ask(text, hearing, { candidates: ids, about });
}

/** The devices that were found. Otherwise it ends the request, and says why. */
export function settled(located: Located, clause: Clause, hearing: Hearing): Entry[] {
  if (located.kind === "found") return located.entries;
  const { say, catalogue } = hearing;
  const words = located.mention?.said ?? said(clause, "target");
  if (located.kind === "unsure") return askWhich(located.entries, words, hearing);
  if (located.kind === "unable") {
    const names = namesOf(
      located.entries.slice(0, candidatesMax).map(({ device }) => device.id),
      catalogue.site,
      say,
    );
    throw new Unsettled({ kind: "declined", text: say("unable", names) });
  }
  const isNeed = clause.topic && !located.mention?.head;
  const text = isNeed
    ? say("noneFor", say.term(`serves ${clause.topic}`), words ? say("quoted", words) : say("thisPlace"))
    : say(words ? "missing" : "missingAny", words);
  throw new Unsettled({ kind: "declined", text }, true);
}
