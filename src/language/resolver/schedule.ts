/** Turns resolved commands into calls: at once, for a time, or as one automation. */
import { isDeepStrictEqual } from "node:util";
import type { Site, State } from "../../devices/device.js";
import { parseVolumeMl, pouringMs } from "../../devices/flow.js";
import { isActive } from "../../devices/kinds.js";
import type { Change } from "../../safety/command.js";
import type { Action } from "../action.js";
import { plainDurationMs } from "../timing.js";
import type { PlannedCall } from "../understanding.js";
import type { Quantity } from "../values.js";
import type { Word } from "../words.js";
import { placeInTime } from "./sequence.js";

type Command = { device: string; set: Record<string, Change>; for?: string };

export interface Step {
  action: Action;
  commands: Command[];
  devices: string[];
}

export interface Rule {
  when: string[];
  commands: Command[];
}

/** Undefined if two commands want different things of one device at the same time. */
export function commandCalls(
  steps: Step[],
  said: { utterance: string; words: Word[]; catalogue: { site: Site } },
): PlannedCall[] | undefined {
  const timedSteps = placeInTime(steps, said.words);
  if (!timedSteps) return undefined;
  const rules: Rule[] = [];
  for (const { when, commands } of timedSteps) {
    const rule = rules.find((earlier) => isDeepStrictEqual(earlier.when, when));
    if (rule) rule.commands.push(...commands);
    else rules.push({ when, commands });
  }
  for (const rule of rules) {
    const commands = onePerDevice(rule.commands);
    if (!commands) return undefined;
    rule.commands = commands;
  }
  const [only] = rules;
  const longerMs = plainDurationMs(steps[0]?.action.when[0] ?? "");
  if (only && rules.length === 1 && only.when.length === 0 && longerMs && onlyProlongs(only, said)) {
    const isExtra =
      steps.length === 1 && said.words.some(({ key }) => /^(another|more|longer|extra|further)$/.test(key));
    only.when = [`${longerMs / 1_000} seconds ${isExtra ? "extra" : "longer"}`];
  }
  if (rules.every(({ when }) => when.length === 0)) {
    return rules.flatMap(({ commands }) => commands.map((input) => ({ tool: "set", input })));
  }
  return [{ tool: "automate", input: { op: "create", said: said.utterance, rules } }];
}

/** "Leave it on for another minute", of what is running, asks for an end and not for a start. */
function onlyProlongs(
  { commands }: Rule,
  { words, catalogue: { site } }: Parameters<typeof commandCalls>[1],
): boolean {
  return (
    words.some(({ key }) => /^(let|leave|keep|another|more|longer|extra|further)$/.test(key)) &&
    commands.every(({ device: id, set, for: length }) => {
      const [device, state] = [site.device(id), site.state(id)];
      const isUnchanged = Object.entries(set).every(([field, value]) => state[field] === value);
      return device && length === commands[0]?.for && isUnchanged && isActive(device, set as State);
    })
  );
}

/** An amount as a running time. Undefined unless it is a volume, for one device that has a flow rate. */
export function measureOut(step: Step, { number, key }: Quantity, site: Site): Step | undefined {
  const [command, other] = step.commands;
  const device = command && site.device(command.device);
  const volumeMl = parseVolumeMl(`${number} ${key.split(" ").at(-1)}`);
  const forMs = device && volumeMl && isActive(device, command.set as State) && pouringMs(device, volumeMl);
  if (!forMs || other || step.action.when.some((phrase) => plainDurationMs(phrase))) return undefined;
  return { ...step, commands: [{ ...command, for: `${forMs / 1_000}s` }] };
}

function onePerDevice(commands: Command[]): Command[] | undefined {
  const merged = new Map<string, Command>();
  for (const command of commands) {
    // A robot must stop to go home.
    if (command.set.activity === "returning" && merged.get(command.device)?.set.activity === "idle")
      merged.delete(command.device);
    const earlier = merged.get(command.device);
    const set = { ...earlier?.set, ...command.set };
    if (earlier) {
      const differs = Object.entries(earlier.set).some(
        ([field, value]) => !isDeepStrictEqual(set[field], value),
      );
      const setsWhileOff = set.on === false && Object.keys(set).length > 1;
      if (differs || setsWhileOff || (earlier.for && command.for && earlier.for !== command.for))
        return undefined;
    }
    merged.set(command.device, { ...earlier, ...command, set });
  }
  return [...merged.values()];
}
