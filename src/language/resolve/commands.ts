/** Resolves one command to a setting for each of its devices. */

import type { State } from "../../devices/device.js";
import { pouringMs } from "../../devices/flow.js";
import { isActive } from "../../devices/kinds.js";
import type { Change } from "../../safety/command.js";
import { mentions, spansOf } from "../lexicon.js";
import { parseQuantity, type Quantity, volumeMlOf } from "../read/values.js";
import { type Clause, type CommandKind, has, said, spansIn, without } from "../request.js";
import { isChinese } from "../words.js";
import { attempt, decline, type SentenceContext } from "./context.js";
import { type Located, locate } from "./devices.js";
import { couldServe, type Entry, Fit, isMovable, isNamedBy, plays } from "./entry.js";
import type { Search } from "./find.js";
import { type Order, settingFor } from "./settings.js";
import { parseTarget, type Target } from "./target.js";
import { isPlace, sense } from "./terms.js";
import { askWhich, chosenIn, settled } from "./unsettled.js";

export interface Command {
  device: string;
  set: Record<string, Change>;
  forMs?: number;
  /** It is one of the offs of "everything off". */
  sweeping?: true;
}

const likelyPlayers: Partial<Record<CommandKind, Search["likely"]>> = {
  play: [(state) => state.playback === "paused", (state) => state.on !== false],
  unmute: [(state) => state.muted === true],
  on: [(state) => state.playback === "paused"],
};
const playing = [(state: State) => state.playback === "playing", (state: State) => state.on !== false];

/** Pieces of a target are one name, unless they only make sense as a list. The device to do it with outranks it. */
export function targetOf(clause: Clause, { catalogue, utterance, index }: SentenceContext): Target {
  const pieces = spansIn(clause, has(clause, "with") ? "with" : "target").map(({ text }) => text);
  // In "volume up in the den", the verb parts the property from the rest.
  const [opening] = spansOf(catalogue.wordsOf(utterance).slice(0, 1), "property");
  const isParted =
    opening && index === 0 && !clause.topic && (clause.kind === "up" || clause.kind === "down");
  const isLost =
    isParted && pieces[0] !== undefined && !mentions(catalogue.wordsOf(pieces.join(" ")), "property");
  if (isLost) pieces[0] = `${catalogue.wordsOf(utterance)[0]?.text} ${pieces[0]}`;
  const spared = spansIn(clause, "not").map(({ text }) => text);
  return parseTarget(pieces.join(", "), catalogue, spared);
}

/** `watched` is what the clause's condition is about, which tells its place and what "it" means. */
export function resolveCommand(clause: Clause, context: SentenceContext, watched: Entry[] = []): Command[] {
  const { catalogue, say } = context;
  const given = has(clause, "value") ? parseQuantity(catalogue.wordsOf(said(clause, "value"))) : undefined;
  const volumeMl = given && volumeMlOf(given);
  const isAmount = given?.unit === "amount" || (volumeMl !== undefined && clause.kind !== "set");
  if (isAmount) {
    return resolveCommand(without(clause, "value"), context, watched).map((command) => {
      const device = catalogue.site.device(command.device);
      const forMs =
        device && volumeMl && isActive(device, command.set as State) && pouringMs(device, volumeMl);
      return forMs && !has(clause, "for") ? { ...command, forMs } : decline(say("amount"));
    });
  }
  const target = targetOf(clause, context);
  const order = orderOf(clause, target, given, context);
  const settingOf = ({ device, named }: Entry) => {
    // A property word that is part of the device's name, as in Sound Machine, may be just the name.
    const isName = order.property !== undefined && named.has(sense(order.property));
    const state = catalogue.site.state(device.id);
    return (
      settingFor(device, order, state) ??
      (isName ? settingFor(device, { ...order, property: undefined }, state) : undefined)
    );
  };
  // In Chinese, to open is also to turn on.
  const isZh = isChinese(context.utterance);
  const suits = (entry: Entry) => {
    const setting = settingOf(entry);
    const isLock = entry.device.kind === "lock";
    // To open a door is to unlock it only if the lock goes by the door's name.
    const isCalled = isZh || target.mentions.some(({ head }) => !head || isNamedBy(entry, head));
    if (!setting || (isLock && setting.stretched && !isCalled)) return Fit.none;
    return !setting.stretched || (isZh && !isLock) ? Fit.strict : Fit.loose;
  };
  const [subject, other] = watched.filter((entry) => target.mentions[0]?.terms.length || suits(entry));
  const recent = gatheredBy(clause, context) ?? context.recent;
  const search = {
    catalogue,
    suits,
    area: context.scene.area ?? watched[0]?.device.area,
    isFromSomeRoom: context.scene.isSpoken,
    recent: subject && !other && target.mentions[0]?.pronoun ? [subject.device.id] : recent,
    likely:
      order.verb === "set" && context.scene.area === undefined ? [] : (likelyPlayers[order.verb] ?? playing),
    reading: false,
  };
  const located = locate(
    target,
    { kind: order.verb, topic: clause.topic },
    order.quantity,
    search,
    chosenIn(context),
  );
  const instead = withoutThermostat(clause, located, target, context);
  if (instead) return instead;
  const entries = settled(located, clause, context);
  if (!context.chosen && !clause.topic && !target.property && !given) doubtLights(target, entries, context);

  // Gas is opened only by an explicit verb, since a remark such as "I smell gas" also names the valve.
  const isOrdered =
    !clause.topic &&
    spansOf(catalogue.wordsOf(context.utterance), "verb").some(({ meaning }) => meaning === clause.kind);
  const opensGas =
    ["on", "open", "up"].includes(order.verb) && entries.some(({ device }) => device.class === "gas");
  if (opensGas && !isOrdered) decline(say("unclear"));

  const isOn = ({ device }: Entry) => isActive(device, catalogue.site.state(device.id)) !== false;
  // To dim the lights is not to light those that are off.
  const isLowering = clause.kind === "down" && entries.every(({ device }) => device.kind !== "climate");
  const moved = isLowering && entries.some(isOn) ? entries.filter(isOn) : entries;
  if (
    isLowering &&
    !entries.some(isOn) &&
    entries.every(({ device }) => device.kind === "light" || device.kind === "fan")
  )
    decline(
      say(
        "alreadyOff",
        entries.map(({ device }) => device.name),
      ),
    );
  const isSweep =
    target.mentions.some(({ everything }) => everything) && ["off", "stop"].includes(clause.kind);
  const commands = moved.flatMap((entry): Command[] => {
    const set = settingOf(entry)?.set;
    const alsoOn = clause.kind === "on" && order.verb === "set" && entry.device.fields.on?.settable;
    return set
      ? [
          {
            device: entry.device.id,
            set: alsoOn ? { on: true, ...set } : set,
            ...(isSweep && { sweeping: true }),
          },
        ]
      : [];
  });
  if (commands.length === 0) settled({ kind: "unable", entries }, clause, context);
  return commands;
}

function orderOf(
  clause: Clause,
  target: Target,
  given: Quantity | undefined,
  { say }: SentenceContext,
): Order {
  const { kind, topic, manner } = clause;
  const isStep = kind === "up" || kind === "down";
  if (given && !isStep && !["set", "on", "open", "close"].includes(kind)) decline(say("unclear"));
  // A share that is closed leaves the rest open.
  const closed = given?.level === "max" ? 100 : given?.number;
  const quantity =
    kind === "close" && given && closed !== undefined
      ? { ...given, level: undefined, number: 100 - closed }
      : given;
  // An up or a down with a level, such as "up to full", sets that level.
  const isSetting = quantity && (!isStep || quantity.number === undefined);
  return {
    verb: (isSetting ? "set" : kind) as CommandKind,
    topic,
    quantity,
    property: target.property,
    isNamed: target.mentions.some(({ terms }) => !terms.every(isPlace)),
    slightly: manner === "bit" || manner === "hint",
    fully: manner === "fully",
    namesLock: target.mentions.every(({ head }) => head?.meaning === "lock"),
    aboutMusic: target.mentions.some(({ head }) => head?.meaning === "music"),
  };
}

/** With no thermostat, warmer is a heater on and cooler is a fan on. A cooler also does more than a heater turned down. */
function withoutThermostat(clause: Clause, located: Located, target: Target, context: SentenceContext) {
  if (clause.topic !== "temperature" || has(clause, "value") || !["up", "down"].includes(clause.kind))
    return undefined;
  const isHeaterOnly =
    located.kind === "found" &&
    clause.kind === "down" &&
    clause.manner !== "bit" &&
    located.entries.every((entry) => !couldServe(entry, "cool")) &&
    target.mentions.every(({ terms }) => terms.every(isPlace));
  if (!isHeaterOnly && (located.kind !== "missing" || located.mention?.head)) return undefined;
  const switched = (topic: "heat" | "cool" | "air") =>
    attempt(() => resolveCommand({ ...clause, kind: "on", topic }, context));
  return clause.kind === "up" ? switched("heat") : (switched("cool") ?? switched("air"));
}

const isLight = ({ is }: Entry) => is.has(sense("light")) || is.has(sense("lamp"));

/** A place usually stands for its lights. The sauna, though, is not started by lighting it. */
function doubtLights({ mentions: [mention] }: Target, found: Entry[], context: SentenceContext): void {
  const terms = mention?.terms ?? [];
  const isCalledLight = ({ is }: Entry) =>
    terms.some(({ handles }) => handles.some((handle) => is.has(handle)));
  if (
    !mention ||
    mention.literal ||
    terms.length === 0 ||
    found.some((entry) => !isLight(entry) || isCalledLight(entry))
  )
    return;
  if (terms.some(({ role }) => role === "sort" || role === "thing")) return;
  const isPlaceOnly = terms.every(({ handles }) => handles.some((handle) => found[0]?.placed.has(handle)));
  const there = context.catalogue.lookUp(terms).filter(isMovable);
  const machines = there.filter((entry) => entry.device.kind === "switch" && !isLight(entry));
  const isPlant =
    isPlaceOnly &&
    machines.length > found.length &&
    !terms.some((term) => plays(term, "room") || plays(term, "storey"));
  if (isPlant || terms.some((term) => plays(term, "thing"))) askWhich(there, mention.said, context);
}

/** The devices of several turns, if the clause says "them" or "both" of those. */
export function gatheredBy(
  clause: Clause,
  { catalogue, index, scene }: SentenceContext,
): string[] | undefined {
  const words = catalogue.wordsOf(said(clause, "target"));
  if (index !== 0 || !scene.focus || !mentions(words, "them")) return undefined;
  const { gathered, devices, previous = [] } = scene.focus;
  // "Both" cannot mean one device, so it reaches back to the command before.
  const isBoth =
    words.some(({ key }) => key === "both") &&
    parseTarget(said(clause, "target"), catalogue).mentions[0]?.pronoun;
  return (
    gathered ??
    (isBoth && devices.length === 1 && previous.length > 0
      ? [...new Set([...previous, ...devices])]
      : undefined)
  );
}
