/** What to say when a target cannot be settled, and how the answer comes back in. */

import type { Action } from "../action.js";
import { wordingFor } from "../replies/wording.js";
import type { Understanding } from "../understanding.js";
import type { Catalogue } from "./catalogue.js";
import type { Located } from "./devices.js";
import type { Entry } from "./entry.js";
import type { Hearing } from "./hearing.js";

const candidatesMax = 50;

/** Which words of which action a question, and so its answer, is about. */
export const aboutKey = (index: number, said: string) => `${index} ${said}`;

export function chosenFor(index: number, { chosen, catalogue }: Hearing) {
  return (said: string) => chosen?.[aboutKey(index, said)]?.flatMap((id) => catalogue.entries.get(id) ?? []);
}

export function explain(located: Located, action: Action, index: number, hearing: Hearing): Understanding {
  const { utterance, catalogue, chosen } = hearing;
  const wording = wordingFor(utterance);
  const said = located.mention?.said ?? action.target;
  if (located.kind === "missing") {
    return {
      kind: "declined",
      text:
        action.topic && !located.mention?.head ? wording.noneFor(action.topic, said) : wording.missing(said),
    };
  }
  const names = distinctNames(located.entries.slice(0, candidatesMax), catalogue);
  if (located.kind === "unable") return { kind: "declined", text: wording.unable(names) };
  const candidates =
    located.entries.length > candidatesMax ? [] : located.entries.map(({ device }) => device.id);
  const text = wording.which(names);
  return {
    kind: "question",
    question: { text, utterance, actions: [], candidates, about: aboutKey(index, said), chosen },
  };
}

function distinctNames(entries: Entry[], catalogue: Catalogue): string[] {
  return entries.map(({ device }) => {
    const hasTwin = entries.some((other) => other.device !== device && other.device.name === device.name);
    return hasTwin ? `${device.name} (${catalogue.areaName(device.area) ?? device.kind})` : device.name;
  });
}
