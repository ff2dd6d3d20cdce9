/** Resolves one command to a setting for each of its devices. */

import type { State } from "../../devices/device.js";
import type { Action, CommandVerb } from "../action.js";
import { mentions, phraseAt, spansOf } from "../lexicon/lexicon.js";
import { wordingFor } from "../replies/wording.js";
import type { Understanding } from "../understanding.js";
import { parseQuantity } from "../values.js";
import { isChinese, toWords, type Word } from "../words.js";
import { isNeedless, subjectOf } from "./conditions.js";
import { locate } from "./devices.js";
import { couldServe, type Entry, Fit, isNamedBy } from "./entry.js";
import type { Search } from "./find.js";
import type { Hearing } from "./hearing.js";
import { doubtedLights } from "./lights.js";
import { measureOut, type Step } from "./schedule.js";
import { type Order, settingFor } from "./settings.js";
import { parseTarget } from "./target.js";
import { isPlace, sense } from "./terms.js";
import { chosenFor, explain } from "./unsettled.js";

const likelyPlayers: Partial<Record<CommandVerb, Search["likely"]>> = {
  play: [(state) => state.playback === "paused", (state) => state.on !== false],
  unmute: [(state) => state.muted === true],
  on: [(state) => state.playback === "paused"],
};
const playing = [(state: State) => state.playback === "playing", (state: State) => state.on !== false];

export function resolveCommand(
  action: Action,
  index: number,
  recent: string[],
  hearing: Hearing,
): Step | Understanding {
  const { catalogue, scene, words } = hearing;
  const wording = wordingFor(hearing.utterance);
  const target = parseTarget(action.target, catalogue);
  const quantity =
    action.value === undefined ? undefined : parseQuantity(catalogue.speller.respell(toWords(action.value)));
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
    starting: mentions(words, "startsUp"),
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
  // Where it is too hot, a cooler does more than a heater that is turned down.
  const isHeaterOnly =
    located.kind === "found" && located.entries.every((entry) => !couldServe(entry, "cool"));
  if (
    isHeaterOnly &&
    verb === "down" &&
    action.topic === "temperature" &&
    !quantity &&
    target.mentions.every(({ terms }) => terms.every(isPlace)) &&
    !mentions(words, "slightly")
  ) {
    const cooling = resolveCommand({ ...action, verb: "on", topic: "cool" }, index, recent, hearing);
    if (!("text" in cooling)) return cooling;
  }
  if (located.kind !== "found") {
    if (quantity?.unit === "amount") return { kind: "declined", text: wording.amount };
    // With no thermostat, warmer is a heater on and cooler is a fan on.
    if (
      located.kind === "missing" &&
      !located.mention?.head &&
      isStep &&
      !quantity &&
      action.topic === "temperature"
    ) {
      const wish = resolveCommand(
        { ...action, verb: "on", topic: verb === "up" ? "heat" : "cool" },
        index,
        recent,
        hearing,
      );
      if (!("text" in wish)) return wish;
    }
    return explain(located, action, index, hearing);
  }
  const [first] = target.mentions;
  const doubted =
    first &&
    !hearing.chosen &&
    !action.topic &&
    !target.property &&
    !quantity &&
    doubtedLights(first, located.entries, hearing);
  if (doubted) return explain({ kind: "unsure", entries: doubted, mention: first }, action, index, hearing);
  const commands = located.entries.flatMap((entry) => {
    const set = settingOf(entry)?.set;
    const alsoOn = action.verb === "on" && verb === "set" && entry.device.fields.on?.settable;
    return set ? [{ device: entry.device.id, set: alsoOn ? { on: true, ...set } : set }] : [];
  });
  if (commands.length === 0) return explain({ ...located, kind: "unable" }, action, index, hearing);
  const devices = commands.map(({ device }) => device);
  const when = action.when.filter((phrase) => !isNeedless(phrase, action, devices, catalogue));
  return { action: { ...action, when }, commands, devices };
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
