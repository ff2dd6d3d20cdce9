/** The one way from actions, whoever proposed them, to tool calls. */
import type { State } from "../../devices/device.js";
import { type Action, type CommandVerb, isCommandVerb } from "../action.js";
import { mentions, phraseAt, skip, spansOf } from "../lexicon/lexicon.js";
import { wordingFor } from "../replies/wording.js";
import type { PlannedCall, Scene, Understanding } from "../understanding.js";
import { parseQuantity } from "../values.js";
import { isChinese, type Word } from "../words.js";
import type { Catalogue } from "./catalogue.js";
import { type Located, locate, propertyTermOf, subjectOf } from "./devices.js";
import { enquiryOf, isOwnState } from "./enquiry.js";
import { type Entry, Fit, isNamedBy } from "./entry.js";
import type { Search } from "./find.js";
import { commandCalls, measureOut, type Step } from "./schedule.js";
import { type Order, settingFor } from "./settings.js";
import { parseTarget } from "./target.js";
import { isPlace, sense } from "./terms.js";

export interface Hearing {
  utterance: string;
  words: Word[];
  scene: Scene;
  catalogue: Catalogue;
  /** The speaker's answers to "which one?": device ids, under an action's index and the words in doubt. */
  chosen?: Record<string, string[]>;
}

const actionsMax = 16;
const choicesMax = 50;

export function resolve(actions: Action[], hearing: Hearing): Understanding {
  const { utterance, scene } = hearing;
  const wording = wordingFor(utterance);
  if (actions.length === 0) return { kind: "nothing", text: wording.nothing };
  if (actions.length > actionsMax) return { kind: "declined", text: wording.tooMuch };
  const steps: Step[] = [];
  const calls: PlannedCall[] = [];
  const devices = new Set<string>();
  let recent = lastSpokenOf(hearing);
  for (const [index, action] of actions.entries()) {
    const resolved = isCommandVerb(action.verb)
      ? resolveCommand(action, index, recent, hearing)
      : resolveOther(action, index, recent, hearing);
    if ("kind" in resolved) {
      return resolved.kind === "question"
        ? { ...resolved, question: { ...resolved.question, actions } }
        : resolved;
    }
    if ("commands" in resolved) steps.push(resolved);
    else calls.push(...resolved.calls);
    // After "close that", "the other one" is still other than that.
    if (resolved.devices.length > 0) recent = resolved.devices;
    for (const id of resolved.devices) devices.add(id);
  }
  const moves = commandCalls(steps, hearing);
  if (!moves) return { kind: "declined", text: wording.contradictory };
  // After "and the other", "them" is both.
  const earlier = addsToLastTurn(hearing.words) ? (scene.focus?.devices ?? []) : [];
  return {
    kind: "calls",
    calls: [...moves, ...calls],
    actions,
    devices: [...new Set([...earlier, ...devices])],
  };
}

function addsToLastTurn(words: readonly Word[]): boolean {
  return words[skip(words, 0, "filler")]?.key === "and" || /^(too|well|也)$/.test(words.at(-1)?.key ?? "");
}

/** What "it" means: of devices gathered over several turns, the last. */
function lastSpokenOf({ words, scene, catalogue }: Hearing): string[] {
  const { devices = [], actions = [] } = scene.focus ?? {};
  const [action, second] = actions;
  const isSingular = !words.some(({ key }) => /^(them|both|they|those|these|all|other|们|都)$/.test(key));
  if (!action || second || devices.length < 2 || !isSingular) return devices;
  const named = parseTarget(action.target, catalogue).mentions.flatMap(({ terms }) =>
    terms.length > 0 ? catalogue.lookUp(terms).map(({ device }) => device.id) : [],
  );
  const last = devices.filter((id) => named.includes(id));
  return last.length > 0 ? last : devices;
}

const likelyPlayers: Partial<Record<CommandVerb, Search["likely"]>> = {
  play: [(state) => state.playback === "paused", (state) => state.on !== false],
  unmute: [(state) => state.muted === true],
  on: [(state) => state.playback === "paused"],
};
const playing = [(state: State) => state.playback === "playing", (state: State) => state.on !== false];

function resolveCommand(
  action: Action,
  index: number,
  recent: string[],
  hearing: Hearing,
): Step | Understanding {
  const { catalogue, scene, words } = hearing;
  const wording = wordingFor(hearing.utterance);
  const target = parseTarget(action.target, catalogue);
  const quantity = action.value === undefined ? undefined : parseQuantity(action.value);
  const isStep = action.verb === "up" || action.verb === "down";
  const verb = (quantity && !isStep ? "set" : action.verb) as CommandVerb;
  if (quantity?.unit === "amount" && action.verb !== "set") {
    const plain = resolveCommand({ ...action, value: undefined }, index, recent, hearing);
    if ("kind" in plain) return plain;
    return measureOut(plain, quantity, catalogue.site) ?? { kind: "declined", text: wording.amount };
  }
  if (quantity && verb !== action.verb && !["on", "open", "close"].includes(action.verb)) {
    return { kind: "declined", text: wording.unclear };
  }

  const order: Order = {
    verb,
    topic: action.topic,
    property: target.property,
    isNamed: target.mentions.some(({ terms }) => !terms.every(isPlace)),
    quantity,
    slightly: isSlight(words),
    halting: mentions(words, "halt"),
    aboutMusic: target.mentions.some(({ head }) => head?.meaning === "music"),
  };
  const settingOf = ({ device, named }: Entry) => {
    // In the name "Sound Machine", sound is no property.
    const isName = order.property !== undefined && named.has(sense(order.property));
    const state = catalogue.site.state(device.id);
    return (
      settingFor(device, order, state) ??
      (isName ? settingFor(device, { ...order, property: undefined }, state) : undefined)
    );
  };
  const suits = (entry: Entry) => {
    const setting = settingOf(entry);
    // In Chinese, to open is also to turn on.
    const isZh = isChinese(hearing.utterance);
    const isLock = entry.device.kind === "lock";
    // To open a door is to unlock it only if the lock goes by the door's name.
    if (
      isLock &&
      setting?.stretched &&
      !isZh &&
      !target.mentions.some(({ head }) => !head || isNamedBy(entry, head))
    )
      return Fit.none;
    const isOwn = !setting?.stretched || (isZh && !isLock);
    return setting ? (isOwn ? Fit.strict : Fit.loose) : Fit.none;
  };
  const isBlindVolume = verb === "set" && scene.area === undefined;
  const likely = isBlindVolume ? [] : (likelyPlayers[verb] ?? playing);
  const subject = subjectOf(action.when, catalogue).filter(
    (entry) => target.mentions[0]?.terms.length || suits(entry),
  );
  const area = scene.area ?? subject[0]?.device.area;
  const isAboutSubject = subject.length === 1 && target.mentions[0]?.pronoun;
  const search = {
    catalogue,
    area,
    recent: isAboutSubject ? subject.map(({ device }) => device.id) : recent,
    suits,
    likely,
    reading: false,
  };
  const located = locate(target, { ...action, verb }, quantity, search, chosenFor(index, hearing));
  if (located.kind !== "found") {
    if (quantity?.unit === "amount") return { kind: "declined", text: wording.amount };
    return explain(located, action, index, hearing);
  }
  const commands = located.entries.flatMap((entry) => {
    const set = settingOf(entry)?.set;
    const alsoOn = action.verb === "on" && verb === "set" && entry.device.fields.on?.settable;
    return set ? [{ device: entry.device.id, set: alsoOn ? { on: true, ...set } : set }] : [];
  });
  if (commands.length === 0) return explain({ ...located, kind: "unable" }, action, index, hearing);
  return { action, commands, devices: commands.map(({ device }) => device) };
}

/** "Open it a bit", but not "it is a bit hot, open it" or "open the little hatch". */
function isSlight(words: readonly Word[]): boolean {
  return spansOf(words, "slightly", "more").some(({ start, end }) => {
    const endsThought =
      !words[end] ||
      words[end].pause ||
      phraseAt(words, end, "filler", "more", "particle", "verb", "for", "and", "timeLead", "condition");
    const isHour = words[start]?.number !== undefined && phraseAt(words, end, "verb");
    return endsThought && !isHour && words[start - 1]?.number === undefined && words[start - 1]?.key !== "no";
  });
}

function chosenFor(index: number, { chosen, catalogue }: Hearing) {
  return (said: string) => chosen?.[`${index} ${said}`]?.flatMap((id) => catalogue.entries.get(id) ?? []);
}

function resolveOther(
  action: Action,
  index: number,
  recent: string[],
  hearing: Hearing,
): { calls: PlannedCall[]; devices: string[] } | Understanding {
  const { utterance: said, scene, catalogue, words } = hearing;
  const { verb } = action;
  const call = (tool: string, input: PlannedCall["input"], devices: string[] = []) => ({
    calls: [{ tool, input }],
    devices,
  });
  if (verb === "remember" || verb === "recall" || verb === "forget")
    return call("remember", { op: verb, said });
  if (verb === "list" || verb === "cancel") {
    return call("automate", { op: verb, said, ...(action.target && { about: action.target }) });
  }
  if (verb === "undo") {
    const calls = scene.focus?.undo ?? [];
    return calls.length > 0
      ? { calls, devices: recent }
      : { kind: "declined", text: wordingFor(said).nothingToUndo };
  }
  if (verb === "recap") return call("explain", { devices: [] });

  const target = parseTarget(action.target, catalogue);
  const asks = verb === "read" ? enquiryOf(words, catalogue) : undefined;
  const property = propertyTermOf(action.topic, words);
  const isSurvey = asks !== undefined && asks.form !== "is";
  for (const mention of target.mentions) {
    if (property && !target.property) mention.terms = [...mention.terms, property];
    if (asks?.state.endsWith("locked") && mention.plural) mention.all = true;
    if (isSurvey && !mention.pronoun) {
      mention.all = true;
      mention.everything ||=
        !mention.head && mention.terms.every(({ role }) => role === "place" || role === "storey");
    }
  }
  const suits = ({ device }: Entry) => {
    if (verb === "history") return device.kind === "sensor" ? Fit.strict : Fit.loose;
    return !asks || isOwnState(device, asks.state) ? Fit.strict : Fit.loose;
  };
  const search = { catalogue, area: scene.area, recent, suits, likely: [], reading: true };
  const located = locate(
    target,
    { ...action, topic: property ? undefined : action.topic },
    undefined,
    search,
    chosenFor(index, hearing),
  );
  if (located.kind !== "found") return explain(located, action, index, hearing);
  const devices = located.entries.map(({ device }) => device.id);
  if (verb === "why") return call("explain", { devices }, devices);
  const field = fieldAsked(target.property ?? property?.meaning, located.entries, verb === "history");
  if (verb === "read")
    return {
      calls: [{ tool: "read", input: { devices, ...(field && { field }) }, ...(asks && { asks }) }],
      devices,
    };
  const period = action.when.join(" ");
  return call(
    "history",
    {
      devices,
      ...(field && { field }),
      ...(action.value && { statistic: action.value }),
      ...(period && { period }),
    },
    devices,
  );
}

/** A thermostat's temperature is read whole, so that the answer holds both what it is and what it should be. */
function fieldAsked(property: string | undefined, entries: Entry[], isHistory: boolean): string | undefined {
  const fields: Record<string, string> = {
    target: "target_temperature",
    temperature: isHistory ? "current_temperature" : "",
  };
  const field = property === undefined ? undefined : (fields[property] ?? property);
  return field && entries.every(({ device }) => Object.hasOwn(device.fields, field)) ? field : undefined;
}

function explain(located: Located, action: Action, index: number, hearing: Hearing): Understanding {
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
  const names = distinctNames(located.entries.slice(0, choicesMax), catalogue);
  if (located.kind === "unable") return { kind: "declined", text: wording.unable(names) };
  const candidates =
    located.entries.length > choicesMax ? [] : located.entries.map(({ device }) => device.id);
  const text = wording.which(names);
  return {
    kind: "question",
    question: { text, utterance, actions: [], candidates, about: `${index} ${said}`, chosen },
  };
}

function distinctNames(entries: Entry[], catalogue: Catalogue): string[] {
  return entries.map(({ device }) => {
    const hasTwin = entries.some((other) => other.device !== device && other.device.name === device.name);
    return hasTwin ? `${device.name} (${catalogue.areaName(device.area) ?? device.kind})` : device.name;
  });
}
