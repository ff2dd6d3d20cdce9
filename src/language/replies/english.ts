import { formatDuration } from "../../core/duration.js";
import type { Device, State } from "../../devices/device.js";
import type { CommandOutcome } from "../../safety/command.js";
import { binaryFamily, choicesMax, namesMax, withUnit } from "./format.js";
import type { Tally, Wording } from "./wording.js";

function list(names: string[], joint = "and"): string {
  const shown =
    names.length > namesMax
      ? [...names.slice(0, namesMax - 1), `${names.length - namesMax + 1} more`]
      : names;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} ${joint} ${shown.at(-1)}`;
}

const be = (names: string[]) => (names.length === 1 ? "is" : "are");

/** A change as [to do, done, what follows the names]. */
function changeOf(device: Device | undefined, set: State): [string, string, string?] {
  const levels = Object.entries(set).flatMap(([field, value]) => {
    const text = withUnit(value, device?.fields[field]?.unit);
    if (field === "brightness" || field === "speed" || field === "volume") return `${text} ${field}`;
    if (field === "position") return value === 0 || value === 100 ? [] : `${text} open`;
    return ["on", "locked", "muted", "playback", "track", "activity", "action", "press"].includes(field)
      ? []
      : text;
  });
  const activity = set.activity ?? set.action;
  if (levels.length > 0) return ["set", "Set", `to ${list(levels)}`];
  if (set.position !== undefined) return set.position === 0 ? ["close", "Closed"] : ["open", "Opened"];
  if (set.locked !== undefined) return set.locked ? ["lock", "Locked"] : ["unlock", "Unlocked"];
  if (set.muted !== undefined) return set.muted ? ["mute", "Muted"] : ["unmute", "Unmuted"];
  if (set.track !== undefined) return ["change the track on", "Changed the track on"];
  if (set.playback === "playing" || activity === "cleaning" || activity === "start")
    return ["start", "Started"];
  if (set.playback === "paused") return ["pause", "Paused"];
  if (set.playback === "idle" || activity === "idle" || activity === "stop") return ["stop", "Stopped"];
  if (activity !== undefined) return ["send", "Sent", "back to base"];
  if (set.press) return ["press", "Pressed"];
  if (set.on === undefined) return ["change", "Changed"];
  return set.on ? ["turn on", "Turned on"] : ["turn off", "Turned off"];
}

function outcome(names: string[], device: Device | undefined, result: CommandOutcome): string {
  const { status, reason, hold, restoreAfterMs, retrying } = result;
  const [toDo, done, rest] = changeOf(device, result.set);
  const object = [list(names), rest].filter(Boolean).join(" ");
  const askedMs = restoreAfterMs ?? (hold?.limit ? undefined : hold?.forMs);
  const lasting = askedMs === undefined ? "" : ` for ${formatDuration(askedMs)}`;
  const limit = hold?.limit && `The safety limit ends it after ${formatDuration(hold.forMs)}.`;
  const sentences = {
    confirmed: [`${done} ${object}${lasting}.`, limit],
    sent: [`Sent the command to ${toDo} ${object}${lasting}, with no confirmation yet.`, limit],
    failed: [`Could not ${toDo} ${object}.`, reason],
    unknown: [`I tried to ${toDo} ${object}, but cannot tell whether it worked.`, reason],
    refused: [`I did not ${toDo} ${object}.`, reason],
    needs_approval: [reason ?? `I need approval to ${toDo} ${object}.`],
  }[status];
  return [...sentences, retrying && "I will keep trying."].filter(Boolean).join(" ");
}

const binaryWords = {
  open: ["is open", "is closed"],
  wet: ["is wet", "is dry"],
  low: ["is low", "is normal"],
  unlocked: ["is unlocked", "is locked"],
  detected: ["has detected something", "is clear"],
  on: ["is on", "is off"],
};

function reading(device: Device, state: State, units: Record<string, string | undefined>): string {
  const parts = Object.entries(state).flatMap(([field, value]) => {
    const text = withUnit(value, units[field]);
    const isMoot = state.on === false && device.kind !== "climate" && field !== "on";
    if (isMoot || field === "track" || field === "action" || field === "press") return [];
    if (field === "on") {
      return (
        binaryWords[device.kind === "binary_sensor" ? binaryFamily(device.class) : "on"][value ? 0 : 1] ?? []
      );
    }
    if (field === "position")
      return value === 0 ? "is closed" : value === 100 ? "is open" : `is ${text} open`;
    if (field === "locked") return value ? "is locked" : "is unlocked";
    if (field === "muted") return value ? "is muted" : Object.keys(state).length === 1 ? "is not muted" : [];
    if (field === "current_temperature") return `reads ${text}`;
    if (field === "target_temperature") return `is set to ${text}`;
    if (field === "mode") return `is in ${text.replaceAll("_", " ")} mode`;
    if (field === "brightness" || field === "speed" || field === "volume") return `is at ${text} ${field}`;
    return ["value", "color", "color_temp", "playback", "activity"].includes(field)
      ? `is ${text}`
      : `has ${field} ${text}`;
  });
  const brief = parts.map((part, at) => (parts[at - 1]?.startsWith("is ") ? part.replace(/^is /, "") : part));
  return brief.length > 0 ? `${device.name} ${list(brief)}.` : `${device.name} has nothing to report.`;
}

function tally({ asks: { form, state }, matching, others, isPartial }: Tally): string {
  const said = state === "detected" ? "triggered" : state;
  const named = `${list(matching)} ${be(matching)} ${said}.`;
  const none = isPartial ? `None that I can read is ${said}.` : `None is ${said}.`;
  if (form === "count") {
    return matching.length > 0
      ? `${matching.length} ${be(matching)} ${said}: ${list(matching)}.`
      : `0. ${none}`;
  }
  if (form === "which") return matching.length > 0 ? named : none;
  if (form === "any")
    return matching.length > 0 ? `Yes, ${named}` : isPartial ? none : `No, none is ${said}.`;
  if (others.length === 0) return isPartial ? named : `Yes, ${named}`;
  const rest = `${list(others)} ${be(others)} not ${said}.`;
  return form === "is" && matching.length > 0 ? `${named} ${rest}` : `No, ${rest}`;
}

const needs = {
  light: "lights",
  volume: "plays sound in",
  temperature: "sets the temperature of",
  heat: "heats",
  cool: "cools",
  speed: "sets the speed of",
  water: "waters",
  air: "airs",
  clean: "cleans",
  shade: "shades",
};

export const englishWording: Wording = {
  nothing: "I found nothing to do in that. I can switch and set your devices, read them and schedule them.",
  dismissed: "All right.",
  noQuestion: "There is no open question, so nothing was changed.",
  leftAlone: "I changed nothing.",
  unclear: "I am not sure what you want, so I changed nothing. Please say it another way.",
  tooMuch: "That is too much at once. Please ask for a few things at a time.",
  contradictory: "Those instructions conflict, so I changed nothing.",
  amount: "I cannot measure out an amount. Tell me how long to run it instead.",
  nothingToUndo: "There is nothing to undo.",
  missing: (said) => (said ? `I found no device for "${said}".` : "I found no device that does that."),
  noneFor: (topic, said) => `I know of no device that ${needs[topic]} ${said ? `"${said}"` : "this place"}.`,
  unable: (names) => `${list(names)} cannot do that.`,
  which(names) {
    if (names.length === 0) return "Which device do you mean?";
    if (names.length === 1) return `Do you mean ${names[0]}?`;
    if (names.length <= choicesMax) return `Which one: ${list(names, "or")}?`;
    return `Which one? There are several, such as ${list(names.slice(0, 2))}.`;
  },
  shall({ verb, value, when }, name) {
    const amount = value && `${verb === "set" ? "to" : "by"} ${value}`;
    const words = [/^(on|off|up|down)$/.test(verb) && "turn", verb, name, amount, ...when];
    return `Shall I ${words.filter(Boolean).join(" ")}?`;
  },
  outcome,
  reading,
  doubt: (name, doubt) =>
    ({
      missing: `${name} has not reported yet.`,
      unavailable: `${name} is unavailable, so I cannot tell how it is now.`,
      stale: `${name} has not reported lately, so that may be out of date.`,
      impossible: `${name} reports an impossible value and may be faulty.`,
      assumed: `${name} gives no feedback; that is what it was last told.`,
    })[doubt],
  verdict: (holds) => (holds ? "Yes, " : "No, "),
  tally,
  andMore: (count) => `There are ${count} more.`,
  space: " ",
};
