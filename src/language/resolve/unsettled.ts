/** What to say when a target cannot be settled, and how the answer comes back in. */
import { namesOf } from "../replies/devices.js";
import { type Clause, said } from "../request.js";
import { ask, type SentenceContext, Unsettled } from "./context.js";
import type { Located } from "./devices.js";
import type { Entry } from "./entry.js";

const candidatesMax = 50;
const choicesMax = 4;

export function chosenIn({ chosen, catalogue }: SentenceContext) {
  return (about: string) =>
    chosen && Object.hasOwn(chosen, about) ? catalogue.entriesOf(chosen[about] ?? []) : undefined;
}

export function askWhich(entries: Entry[], about: string, context: SentenceContext): never {
  const { say, catalogue } = context;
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
  return ask(text, context, { candidates: ids, about });
}

/** The devices that were found. Otherwise it ends the request, and says why. */
export function settled(located: Located, clause: Clause, context: SentenceContext): Entry[] {
  if (located.kind === "found") return located.entries;
  const { say, catalogue } = context;
  const words = located.mention?.said ?? said(clause, "target");
  if (located.kind === "unsure") return askWhich(located.entries, words, context);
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
