/** What a configured, a discovered and a Tasmota device all become: how to read it, and how to command it. */
import type { Kind, State } from "../device.js";
import type { DeviceSpec } from "../spec.js";
import type { Heard, Order } from "../translation.js";
import type { Payload } from "./payload.js";

export interface Feed {
  /** May hold wildcards. */
  topic: string;
  /** `last` is what the device has reported so far. */
  read(payload: Payload, last: Readonly<State>): Heard;
}

export interface Outgoing {
  topic: string;
  payload: string;
}

export interface Plan {
  messages: Outgoing[];
  /** What the feeds will read once it is done. */
  expect: Heard;
}

export interface Availability {
  mode: "all" | "any" | "latest";
  sources: { topic: string; read(payload: Payload): boolean | undefined }[];
}

export interface Behaviour {
  spec: DeviceSpec;
  feeds: Feed[];
  /** Throws when the command cannot be written. */
  plan?(order: Order): Plan;
  /** A binary sensor that only ever says "on" goes off after this long. */
  offDelayMs?: number;
  /** Asks for a report, and moves nothing. */
  poll?: Outgoing;
}

export interface Entity extends Behaviour {
  spec: DeviceSpec & { kind: Kind };
  commandTopic?: string;
  qos: 0 | 1;
  availability?: Availability;
  /** Templates that can never render. */
  defects: string[];
}
