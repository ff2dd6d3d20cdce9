/** Covers and valves. Bridle has one field for both, `position`, so their state words become positions. */
import type { State } from "../../device.js";
import { ajar, featuresOf, type Heard, type Order, partWay, underWay } from "../../translation.js";
import { finiteNumber, numberOrUnknown, Payload } from "../payload.js";
import { roundHalfEven } from "../template/values.js";
import { type Config, defineKind, feed, int, invalid, key, message, stateBy } from "./keys.js";
import { type Setting, withSettings } from "./settings.js";

const shared = {
  command_topic: key.command,
  state_topic: key.state,
  value_template: key.template,
  payload_open: key.wordOrNone,
  payload_close: key.wordOrNone,
  payload_stop: key.wordOrNone,
  state_open: key.word,
  state_opening: key.word,
  state_closed: key.word,
  state_closing: key.word,
  position_open: key.number,
  position_closed: key.number,
};

type Word = "open" | "opening" | "closed" | "closing" | "stopped" | "unknown";

function stateWords(config: Config<typeof shared>): [string, Word][] {
  return [
    [config.state_opening ?? "opening", "opening"],
    [config.state_closing ?? "closing", "closing"],
    [config.state_open ?? "open", "open"],
    [config.state_closed ?? "closed", "closed"],
  ];
}

function wordIn(text: string, words: [string, Word][]): Word | undefined {
  const word = stateBy(text, words);
  return word === null ? "unknown" : word;
}

const positionsByWord = {
  open: 100,
  closed: 0,
  opening: partWay,
  closing: partWay,
  stopped: partWay,
  unknown: null,
};

function scaleOf({
  position_open = 100,
  position_closed = 0,
}: {
  position_open?: number;
  position_closed?: number;
}) {
  const span = position_open - position_closed || invalid("Its position_open and position_closed are equal.");
  return {
    variables: { position_open: int(position_open), position_closed: int(position_closed) },
    toDevice: (percent: number) => roundHalfEven((span * percent) / 100 + position_closed),
    toPercent(value: number) {
      const exact = ((value - position_closed) * 100) / span;
      // Barely open is not closed.
      return exact <= 0 ? 0 : Math.min(Math.max(Math.floor(exact), 1), 100);
    },
  };
}

/** Stopping is a command with no state, so each report clears it. */
export const at = (position: number | null | undefined): Heard =>
  position === undefined ? {} : { position, action: null };

function onlyStops({ set }: Order): boolean {
  if ("action" in set && "position" in set) invalid("It cannot both stop and move.");
  return "action" in set;
}

/** The text itself, or a member of it where it is a JSON object. */
function memberOrText(text: string, name: string) {
  return text.startsWith("{") ? new Payload(text).at(name) : text;
}

const tiltKeys = {
  tilt_command_topic: key.command,
  tilt_command_template: key.template,
  tilt_status_topic: key.state,
  tilt_status_template: key.template,
  tilt_min: key.number,
  tilt_max: key.number,
};

function tiltOf(config: Config<typeof tiltKeys>): Setting {
  const { tilt_min = 0, tilt_max = 100 } = config;
  const { toDevice, toPercent } = scaleOf({ position_closed: tilt_min, position_open: tilt_max });
  return {
    field: "tilt",
    command: config.tilt_command_topic,
    commandTemplate: config.tilt_command_template,
    state: config.tilt_status_topic,
    stateTemplate: config.tilt_status_template,
    read(text) {
      const value = numberOrUnknown(text);
      return typeof value === "number" ? toPercent(value) : value;
    },
    write: (tilt) => int(toDevice(Number(tilt))),
    expect: (tilt) => toPercent(toDevice(Number(tilt))),
    variables: (tilt) => ({
      tilt_position: int(Number(tilt)),
      tilt_min: int(tilt_min),
      tilt_max: int(tilt_max),
    }),
  };
}

export const coverKind = defineKind(
  {
    ...shared,
    state_stopped: key.word,
    position_topic: key.state,
    position_template: key.template,
    set_position_topic: key.command,
    set_position_template: key.template,
    ...tiltKeys,
  },
  (config) => {
    const { command_topic, position_topic, set_position_topic } = config;
    const { payload_open = "OPEN", payload_close = "CLOSE", payload_stop = "STOP" } = config;
    const { variables, toDevice, toPercent } = scaleOf(config);
    const words: [string, Word][] = [[config.state_stopped ?? "stopped", "stopped"], ...stateWords(config)];
    let isMoving = false;
    let lastGiven: number | undefined;
    const positionFor = (word: Word, { position }: Readonly<State>) => {
      // Stopped on its way, it is not closed. Stopped where it stood, it has not moved.
      if (word === "stopped") return position_topic ? lastGiven : Number(position ?? partWay);
      if (!position_topic || word === "closed") return positionsByWord[word];
      if (word === "unknown") return null;
      if (word !== "open") return underWay(Number(position ?? partWay));
      return lastGiven || 100;
    };
    return withSettings(
      {
        spec: {
          features: featuresOf({
            position: command_topic || set_position_topic,
            action: command_topic && payload_stop !== null,
          }),
          open_close_only: !set_position_topic,
        },
        feeds: [
          ...feed(config.state_topic, config.value_template, (text, last) => {
            const word = wordIn(text, words);
            if (word === "closed") lastGiven = 0;
            if (word) isMoving = word === "opening" || word === "closing";
            return at(word && positionFor(word, last));
          }),
          ...feed(
            position_topic,
            // Before it had a key of its own, the position's template was `value_template`.
            config.position_template ?? (config.state_topic ? undefined : config.value_template),
            (text) => {
              const value = finiteNumber(memberOrText(text, "position"));
              if (value === undefined) return text === "None" ? at(null) : {};
              lastGiven = toPercent(value);
              return at(isMoving ? underWay(lastGiven) : lastGiven);
            },
            { orText: true, variables },
          ),
        ],
        plan(order) {
          if (onlyStops(order))
            return { messages: [message(order, command_topic, payload_stop)], expect: {} };
          if (order.set.position === undefined) return { messages: [], expect: {} };
          const position = Number(order.set.position);
          const word = position === 100 ? payload_open : position === 0 ? payload_close : null;
          if (command_topic && word !== null) {
            const expect = position_topic || config.state_topic ? { position } : {};
            return { messages: [message(order, command_topic, word)], expect };
          }
          const value = toDevice(position);
          const given = { ...variables, position: int(position) };
          return {
            messages: [message(order, set_position_topic, int(value), config.set_position_template, given)],
            expect: position_topic ? { position: toPercent(value) } : {},
          };
        },
      },
      [tiltOf(config)],
    );
  },
);

export const valveKind = defineKind(
  { ...shared, command_template: key.template, reports_position: key.flag },
  (config) => {
    const { command_topic, command_template, reports_position, payload_stop } = config;
    const { payload_open = "OPEN", payload_close = "CLOSE" } = config;
    const { variables, toDevice, toPercent } = scaleOf(config);
    const words = stateWords(config);
    const read = (text: string, last: Readonly<State>) => {
      const word = wordIn(String(memberOrText(text, "state") ?? ""), words);
      if (!reports_position) return at(word && positionsByWord[word]);
      const value = finiteNumber(memberOrText(text, "position"));
      if (value !== undefined) return at(toPercent(value));
      return at(word === "unknown" ? null : word === "opening" && !last.position ? ajar : undefined);
    };
    return {
      spec: {
        features: featuresOf({ position: command_topic, action: command_topic && payload_stop }),
        open_close_only: !reports_position,
      },
      feeds: feed(config.state_topic, config.value_template, read, { orText: true, variables }),
      plan(order) {
        const send = (value: bigint | string | null | undefined, position?: number) => ({
          messages: [
            message(order, command_topic, value ?? invalid("It has no payload for that."), command_template, {
              ...variables,
              position: position === undefined ? undefined : int(Number(order.set.position)),
            }),
          ],
          expect: config.state_topic ? { position } : {},
        });
        if (onlyStops(order)) return send(payload_stop);
        const position = Number(order.set.position);
        if (reports_position) return send(int(toDevice(position)), toPercent(toDevice(position)));
        return position === 0 ? send(payload_close, 0) : send(payload_open, 100);
      },
    };
  },
);
