/** Covers and valves. Bridle has one field for both, `position`, so their state words become positions. */
import type { State } from "../../device.js";
import type { DeviceSpec } from "../../spec.js";
import type { Heard, Order } from "../entity.js";
import { finiteNumber, meaningOf, Payload } from "../payload.js";
import { roundHalfEven } from "../template/values.js";
import { type Config, defineKind, feed, int, invalid, key, message } from "./keys.js";

/** Stands for "moving" where a device reports no position: it is not closed, and not yet open. */
const partWay = 50;
/** Stands for "no longer closed" until a device that does report its position says more. */
const ajar = 1;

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
    ["None", "unknown"],
  ];
}

const positionsByWord = {
  open: 100,
  closed: 0,
  opening: partWay,
  closing: partWay,
  stopped: 100,
  unknown: null,
};

function scaleOf({ position_open = 100, position_closed = 0 }: Config<typeof shared>) {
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
export const stopAction: DeviceSpec["fields"] = {
  action: { type: "text", settable: true, options: ["stop"] },
};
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

export const coverKind = defineKind(
  {
    ...shared,
    state_stopped: key.word,
    position_topic: key.state,
    position_template: key.template,
    set_position_topic: key.command,
    set_position_template: key.template,
  },
  (config) => {
    const { command_topic, position_topic, set_position_topic } = config;
    const { payload_open = "OPEN", payload_close = "CLOSE", payload_stop = "STOP" } = config;
    const { variables, toDevice, toPercent } = scaleOf(config);
    const words: [string, Word][] = [[config.state_stopped ?? "stopped", "stopped"], ...stateWords(config)];
    let wasClosing = false;
    const positionFor = (word: Word, { position }: Readonly<State>) => {
      if (word !== "stopped") wasClosing = word === "closing" || word === "closed";
      if (!position_topic) return word === "stopped" && wasClosing ? 0 : positionsByWord[word];
      if (word === "closed" || word === "unknown") return positionsByWord[word];
      if (word === "stopped" || Number(position) > ajar) return undefined;
      return word === "open" ? 100 : ajar;
    };
    return {
      spec: {
        features: command_topic || set_position_topic ? ["position"] : [],
        open_close_only: !set_position_topic,
        fields: command_topic && payload_stop !== null ? stopAction : undefined,
      },
      feeds: [
        ...feed(config.state_topic, config.value_template, (text, last) => {
          const word = meaningOf(text, words);
          return at(word && positionFor(word, last));
        }),
        ...feed(
          position_topic,
          // Before it had a key of its own, the position's template was `value_template`.
          config.position_template ?? (config.state_topic ? undefined : config.value_template),
          (text) => {
            const value = finiteNumber(memberOrText(text, "position"));
            return at(value === undefined ? undefined : toPercent(value));
          },
          { orText: true, variables },
        ),
      ],
      plan(order) {
        if (onlyStops(order)) return { messages: [message(order, command_topic, payload_stop)], expect: {} };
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
    };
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
      const word = meaningOf(String(memberOrText(text, "state") ?? ""), words);
      if (!reports_position) return at(word && positionsByWord[word]);
      const value = finiteNumber(memberOrText(text, "position"));
      if (value !== undefined) return at(toPercent(value));
      return at(word === "unknown" ? null : word === "opening" && !last.position ? ajar : undefined);
    };
    return {
      spec: {
        features: command_topic ? ["position"] : [],
        open_close_only: !reports_position,
        fields: command_topic && payload_stop ? stopAction : undefined,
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
