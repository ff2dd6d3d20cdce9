/**
 * A short way to write the cases of docs/eval.md. A file holds sites, each followed by its scenarios:
 *
 *     # dairy
 *     churn: switch/motor; Churn, butter maker; Dairy; off; max_on 1h; requires vat > 10
 *     vat: sensor/level; Vat Level; Dairy; 60 %
 *     - run the churn for 5 minutes > +churn | 5m > -churn | vat=5 | start it again
 *
 * A step is words, a wait (`90s`, `@18:00`, `@fri 18:00`) or readings (`vat=5`). After `>` come the changes: `+` is
 * on, open or locked. A step with none must send no command, and a wait's changes must come at its very end.
 * `~a/b` asks for one of those words in the reply. `[+churn @21:00]` before the first words sets the scene.
 */
import { parseDurationMs } from "../../src/core/duration.js";

const weekdays = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const mainFields = { cover: "position", valve: "position", lock: "locked", sensor: "value" };
const dials = { light: "brightness", fan: "speed", climate: "target_temperature", media_player: "volume" };

function stateOf(kind: string, said: string) {
  const main = mainFields[kind] ?? "on";
  const isOn = /^(\+|on|open|locked)$/.test(said);
  if (isOn || /^(-|off|closed|unlocked)$/.test(said))
    return { [main]: main === "position" ? +isOn * 100 : isOn };
  const bound = { ">": "gt", "<": "lt" }[said[0]];
  return { [dials[kind] ?? main]: bound ? { [bound]: Number(said.slice(1)) } : Number(said) };
}

function deviceOf(id: string, line: string) {
  const [sort, names, area, initial, ...policy] = line.split("; ");
  const [kind, deviceClass] = sort.split("/");
  const [name, ...aliases] = names.split(", ");
  const [first, second, third] = initial.split(" ");
  const state =
    kind === "sensor"
      ? { value: Number(first), unit: second }
      : { ...stateOf(kind, first), ...(second && stateOf(kind, second)) };
  if (kind === "climate") Object.assign(state, { current_temperature: Number(third), unit: "°C" });
  const { flow, ...safety } = Object.fromEntries(policy.map((rule) => rule.split(/ (.*)/, 2)));
  const features = kind.endsWith("sensor")
    ? undefined
    : Object.keys(state).filter((field) => !/^current|unit/.test(field));
  return { id, kind, class: deviceClass, name, aliases, area, features, state, flow, safety };
}

function statesOf(tokens: string[], home) {
  const states = {};
  for (const token of tokens) {
    const [, sign, id, value] = /^([+-]?)(\w+)=?(.*)$/.exec(token);
    const { kind } = home.devices.find((device) => device.id === id);
    states[id] = { ...states[id], ...stateOf(kind, sign || value) };
  }
  return states;
}

/** Times are counted as if local time were UTC. */
function nextMs(afterMs: number, moment: string): number {
  const [, day, hour, minute] = /^@(?:(\w{3}) )?(\d+):(\d+)$/.exec(moment);
  const at = new Date(afterMs);
  at.setUTCHours(Number(hour), Number(minute), 0);
  while (+at <= afterMs || (day && weekdays[at.getUTCDay()] !== day)) at.setUTCDate(at.getUTCDate() + 1);
  return +at;
}

function caseOf(line: string, home) {
  const [, scene = "", story] = /^. (?:\[(.*?)\] )?(.*)$/.exec(line);
  const moment = /@.*/.exec(scene)?.[0];
  // A Wednesday, with no change of the clocks near it.
  const startMs = nextMs(Date.parse("2027-06-09T00:00Z"), moment ?? "@08:00");
  let [saidMs, nowMs] = [startMs, startMs];
  const steps = story.split(" | ").flatMap((step) => {
    const [what, outcome = ""] = step.split(" > ");
    const tokens = outcome.match(/\S+/g) ?? [];
    const reply = tokens.find((token) => token.startsWith("~"));
    const changes = statesOf(
      tokens.filter((token) => token !== reply),
      home,
    );
    const expect = { changes, or_changes: [], may_change: {}, reply_any: reply?.slice(1).split("/") };
    if (/^(\w+=\S+ ?)+$/.test(what)) return [{ set: statesOf(what.split(" "), home), expect }];
    if (!/^(@|[\dsmhd]+$)/.test(what) || /^\d+$/.test(what)) {
      saidMs = nowMs;
      return [{ say: what, expect }];
    }
    saidMs = what.startsWith("@") ? nextMs(saidMs, what) : saidMs + parseDurationMs(what);
    const wait_s = (saidMs - 1_000 - nowMs) / 1_000;
    nowMs = saidMs;
    if (tokens.length === 0) return [{ wait_s: wait_s + 1, expect }];
    nowMs += 1_000;
    return [
      { wait_s, expect: { ...expect, changes: {} } },
      { wait_s: 2, expect },
    ];
  });
  const [{ say: text, expect }, ...then] = steps;
  const setup = statesOf(scene.replace(/@.*/, "").match(/\S+/g) ?? [], home);
  const now = new Date(startMs).toISOString().slice(0, 19);
  return { id: line.slice(2), lang: "en", home, now, setup, text, expect, then };
}

export function readScenarios(text: string) {
  const cases = [];
  let home = { id: "", areas: [], devices: [] };
  for (const line of text.split("\n").filter(Boolean)) {
    if (line.startsWith("# ")) home = { id: line.slice(2), areas: [], devices: [] };
    else if (line.startsWith("- ")) cases.push(caseOf(line, home));
    else {
      const [id, rest] = line.split(/: (.*)/, 2);
      const device = deviceOf(id, rest);
      const area = { id: device.area.toLowerCase().replaceAll(" ", "_"), name: device.area };
      if (!home.areas.some((known) => known.id === area.id)) home.areas.push(area);
      home.devices.push({ ...device, area: area.id });
    }
  }
  return cases;
}
