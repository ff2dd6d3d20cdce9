/** Devices, their states and the changes to them, in words. */
import type { Device, Site, State } from "../../devices/device.js";
import type { Change, CommandOutcome } from "../../safety/command.js";
import type { Sentence } from "../en/replies.js";
import type { Say } from "./say.js";

/** Each device's name, with its room if another of the site has the same. */
export function namesOf(ids: readonly string[], site: Site, say: Say): string[] {
  return ids.map((id) => {
    const device = site.device(id);
    if (!device || !twinNames(site).has(device.name)) return device?.name ?? id;
    const area = site.areas().find((each) => each.id === device.area)?.name;
    return say("placed", device.name, area ?? say.term(device.kind));
  });
}

export const nameOf = (id: string, site: Site, say: Say) => namesOf([id], site, say)[0] as string;

const twins = new WeakMap<Site, { version: number; names: Set<string> }>();

function twinNames(site: Site): Set<string> {
  const known = twins.get(site);
  if (known?.version === site.version) return known.names;
  const [seen, names] = [new Set<string>(), new Set<string>()];
  for (const { name, hidden } of site.devices()) if (!hidden) (seen.has(name) ? names : seen).add(name);
  twins.set(site, { version: site.version, names });
  return names;
}

const unspoken = ["on", "locked", "muted", "playback", "track", "activity", "action", "press"];
type Verb = {
  [Key in Sentence]: Key extends `did${infer Name}` ? (`do${Name}` extends Sentence ? Name : never) : never;
}[Sentence];

function verbOf(set: Record<string, Change>): Verb {
  const activity = set.activity ?? set.action;
  if (typeof set.position === "number") return set.position === 0 ? "Close" : "Open";
  if (typeof set.locked === "boolean") return set.locked ? "Lock" : "Unlock";
  if (set.muted !== undefined) return set.muted ? "Mute" : "Unmute";
  if (set.track !== undefined) return "Track";
  if (set.playback === "playing" || activity === "cleaning" || activity === "start") return "Start";
  if (set.playback === "paused") return "Pause";
  if (set.playback === "idle" || activity === "idle" || activity === "stop") return "Stop";
  if (activity === "returning" || activity === "return_to_base") return "Dock";
  if (set.press) return "Press";
  if (typeof set.on === "boolean") return set.on ? "On" : "Off";
  return "Toggle";
}

/** A change as something to do, or as something done. */
export function changeInWords(
  names: readonly string[],
  device: Device | undefined,
  set: Record<string, Change>,
  say: Say,
  isDone = false,
): string {
  const tense = isDone ? "did" : "do";
  const levels = Object.entries(set).flatMap(([field, value]) => {
    const unit = device?.fields[field]?.unit;
    const isArming = field === "action" && device?.kind === "alarm_control_panel";
    if ((unspoken.includes(field) && !isArming) || (field === "position" && (value === 0 || value === 100)))
      return [];
    if (typeof value === "object")
      return "by" in value
        ? say(value.by < 0 ? "levelDown" : "levelUp", say.term(field), say.withUnit(Math.abs(value.by), unit))
        : [];
    const text = typeof value === "number" ? say.withUnit(value, unit) : say.term(String(value));
    if (field === "position") return say("levelOpen", text);
    return ["brightness", "speed", "volume", "tilt", "oscillating"].includes(field)
      ? say("levelOf", text, say.term(field))
      : text;
  });
  return levels.length > 0 ? say(`${tense}Set`, names, levels) : say(`${tense}${verbOf(set)}`, names);
}

/** For devices of one kind that were told the same and fared the same. */
export function outcomeInWords(
  names: string[],
  device: Device | undefined,
  outcome: CommandOutcome,
  say: Say,
): string {
  const { status, code, hold, restoreAfterMs, retrying, overrides, heldBy } = outcome;
  const askedMs = restoreAfterMs ?? (hold?.limit ? undefined : hold?.forMs);
  const change = (isDone: boolean) => changeInWords(names, device, outcome.set, say, isDone);
  const timed = (text: string) =>
    askedMs === undefined ? text : say("lasting", text, say.duration(askedMs));
  // The gate words its reasons in English, and they hold the figures.
  const reason =
    say.locale === "en" || !code
      ? outcome.reason
      : say.words([say("because", say.term(code)), outcome.reason && `(${outcome.reason})`]);
  const limit = hold?.limit && say("limitEnds", say.duration(hold.forMs));
  const takeover =
    overrides &&
    say(
      (
        {
          time: "overridesFor",
          edge: "overridesToEdge",
          reason: "overridesOpen",
          resume: "overridesPauses",
        } as const
      )[overrides.ends],
      overrides.by,
      say.duration(overrides.forMs ?? 0),
    );
  const told = {
    confirmed: () => [say("confirmed", timed(change(true))), limit, takeover],
    sent: () => [say("sent", timed(change(false))), limit, takeover],
    failed: () => [say("failed", change(false)), reason],
    unknown: () => [say("unknown", change(false)), reason],
    refused: () =>
      code === "held"
        ? [heldBy ? say("leftOnFor", names, heldBy) : say("leftOn", names)]
        : [say("refused", change(false)), reason],
    needs_approval: () => [(say.locale === "en" && reason) || say("needsApproval", change(false))],
  }[status]();
  return say.sentences([...told, retrying && say("retrying")]);
}

/** The pair of words that a device's class takes for true and false. */
export function statesOf({ kind, class: sort = "" }: Device): [string, string] {
  if (kind === "lock" || sort === "lock") return ["unlocked", "locked"];
  if (kind === "cover" || kind === "valve" || (kind === "binary_sensor" && /door|window|opening/.test(sort)))
    return ["open", "closed"];
  if (kind !== "binary_sensor") return ["on", "off"];
  if (/motion|occupancy|presence|smoke|gas|sound|vibration|tamper|monoxide/.test(sort))
    return ["triggered", "clear"];
  return /moisture|leak/.test(sort) ? ["wet", "dry"] : sort === "battery" ? ["low", "normal"] : ["on", "off"];
}

export function readingInWords(name: string, device: Device, state: State, say: Say): string {
  const [active, resting] = statesOf(device).map(say.term) as [string, string];
  const isOff = state.on === false && !device.fields.target_temperature && !device.fields.target_humidity;
  const parts = Object.entries(state).flatMap(([field, value]) => {
    const text =
      typeof value === "string" ? say.term(value) : say.withUnit(value, device.fields[field]?.unit);
    if ((isOff && field !== "on") || ["track", "action", "press"].includes(field)) return [];
    if (field === "on") return value ? active : resting;
    if (field === "locked") return value ? resting : active;
    if (field === "position") return value === 0 ? resting : value === 100 ? active : say("levelOpen", text);
    if (typeof value === "boolean")
      return value ? say.term(field) : Object.keys(state).length === 1 ? say("not", say.term(field)) : [];
    if (field.startsWith("current_")) return say("stateAt", text);
    if (field.startsWith("target_")) return say("stateSetTo", text);
    if (field === "mode") return say("stateMode", text);
    return ["value", "color", "color_temp", "playback", "activity"].includes(field)
      ? text
      : say("stateAt", say("levelOf", text, say.term(field)));
  });
  return parts.length > 0 ? say("reading", name, say.list(parts)) : say("nothingToReport", name);
}
