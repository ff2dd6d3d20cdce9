/**
 * The action language: what the matcher and the acting model both produce.
 *
 *     on tomatoes ~ water @ for 20 seconds; set roof vent = 40 percent
 *
 * Verb and topic come from closed lists. Everything else is the speaker's own words, so that code,
 * not the model, finds the device and reads the number.
 */

/** Verbs that move a device. `on` and `off` also stand for start, run, stop and the like. */
export const commandVerbs = [
  "on",
  "off",
  "toggle",
  "open",
  "close",
  "lock",
  "unlock",
  "set",
  "up",
  "down",
  "play",
  "pause",
  "next",
  "previous",
  "mute",
  "unmute",
  "dock",
  "press",
] as const;

/** Verbs that ask about devices, the past, automations or memory. */
const otherVerbs = [
  "read",
  "history",
  "why",
  "recap",
  "list",
  "cancel",
  "undo",
  "remember",
  "recall",
  "forget",
] as const;

/** What a wish is about when its words name no sort of device, as in "it is gloomy in here". */
export const topics = [
  "light",
  "volume",
  "temperature",
  "heat",
  "cool",
  "speed",
  "water",
  "air",
  "clean",
  "shade",
] as const;

export const verbs = [...commandVerbs, ...otherVerbs] as const;
export type CommandVerb = (typeof commandVerbs)[number];
export type Verb = (typeof verbs)[number];
export type Topic = (typeof topics)[number];

export interface Action {
  verb: Verb;
  /** The words that name devices, places and properties. Empty when none were said. */
  target: string;
  topic?: Topic;
  /** For `set` the new value, for `up` and `down` the step, for `on` an amount. */
  value?: string;
  /** Each phrase of duration, time or condition, with the word that introduces it. */
  when: string[];
}

/** The whole line for an utterance that asks nothing of Bridle. */
export const noAction = "none";
export const marks = { topic: "~", value: "=", when: "@", next: ";" } as const;

export function formatActions(actions: readonly Action[]): string {
  if (actions.length === 0) return noAction;
  return actions.map(formatAction).join(`${marks.next} `);
}

function formatAction({ verb, target, topic, value, when }: Action): string {
  return [
    verb,
    target,
    topic && `${marks.topic} ${topic}`,
    value && `${marks.value} ${value}`,
    ...when.map((phrase) => `${marks.when} ${phrase}`),
  ]
    .filter(Boolean)
    .join(" ");
}

export type ParsedActions = { ok: true; actions: Action[] } | { ok: false; problem: string };

const clausePattern = /^(\S+)([^~=@]*)(?:~([^~=@]+))?(?:=([^~=@]+))?((?:@[^~=@]+)*)$/;

/** Takes any text and never throws. A problem is worded so that a model can correct it. */
export function parseActions(line: string): ParsedActions {
  if (line.trim() === noAction) return { ok: true, actions: [] };
  const actions: Action[] = [];
  for (const clause of line.split(marks.next).map((text) => text.trim())) {
    const [, verb, target = "", topic, value, when = ""] = (clausePattern.exec(clause) ?? []).map((part) =>
      part?.trim(),
    );
    if (verb === undefined) {
      return { ok: false, problem: `"${clause}" is not VERB TARGET ~ TOPIC = VALUE @ WHEN` };
    }
    if (!isOneOf(verbs, verb)) {
      return { ok: false, problem: `"${verb}" is not one of ${verbs.join(", ")}` };
    }
    if (topic !== undefined && !isOneOf(topics, topic)) {
      return { ok: false, problem: `"${topic}" is not one of ${topics.join(", ")}` };
    }
    const phrases = when.split(marks.when).map((phrase) => phrase.trim());
    actions.push({
      verb,
      target,
      ...(topic && { topic }),
      ...(value && { value }),
      when: phrases.filter(Boolean),
    });
  }
  return { ok: true, actions };
}

export function isCommandVerb(verb: Verb): verb is CommandVerb {
  return isOneOf(commandVerbs, verb);
}

function isOneOf<T extends string>(list: readonly T[], word: string): word is T {
  return (list as readonly string[]).includes(word);
}
