/** What the entities of one Tasmota device share. */
import { z } from "zod";
import { isTopic } from "../../../mqtt/topics.js";
import { cleanName } from "../../clean-name.js";
import type { Kind } from "../../device.js";
import type { Behaviour, Feed, Outgoing } from "../entity.js";
import type { Payload } from "../payload.js";
import { type Found, fullName, parseObject } from "./found.js";
import { discoveredId } from "./ids.js";

const word = z.string().max(200);
const names = z.array(word.nullable()).max(64).default([]);
const numbers = z.array(z.number()).max(64).default([]);
const option = z.coerce.boolean().default(false);

const configSchema = z.object({
  dn: word.optional(),
  fn: names,
  hn: word.default(""),
  mac: word,
  t: word,
  ft: word,
  tp: z.tuple([word, word, word]),
  onln: word.default("Online"),
  ofln: word.default("Offline"),
  state: z.tuple([word, word], word).default(["OFF", "ON"]),
  rl: numbers,
  btn: numbers,
  swc: numbers,
  swn: names,
  sho: numbers,
  so: z.record(z.string(), z.number()).default({}),
  lt_st: z.number().default(0),
  lk: option,
  if: option,
  ty: option,
  dslp: option,
});

export class TasmotaDevice {
  readonly config: z.output<typeof configSchema>;
  private readonly prefixes: Record<"cmnd" | "stat" | "tele", string>;

  /** Throws when the message is unusable. */
  constructor(
    private readonly mac: string,
    text: string,
  ) {
    const { data, error } = configSchema.safeParse(parseObject(text));
    if (!data) throw new Error(`Its ${error.issues[0]?.path.join(".")} is missing or not valid.`);
    this.config = data;
    const [cmnd = "", stat = "", tele = ""] = data.tp.map((prefix) => {
      const values: Record<string, string> = {
        prefix,
        topic: data.t,
        hostname: data.hn,
        id: data.mac.slice(-6),
      };
      const topic = data.ft.replace(
        /%(prefix|topic|hostname|id)%/g,
        (_all, name: string) => values[name] ?? "",
      );
      if (!isTopic(topic)) throw new Error("Its full topic is not valid.");
      return topic.endsWith("/") ? topic : `${topic}/`;
    });
    this.prefixes = { cmnd, stat, tele };
  }

  command(name: string, payload: string | number = ""): Outgoing {
    return { topic: this.prefixes.cmnd + name, payload: String(payload) };
  }

  /** The answers to commands. With SetOption4 each comes on a topic named after its command. */
  results(read: Feed["read"]): Feed {
    return { topic: this.prefixes.stat + (this.config.so[4] ? "+" : "RESULT"), read };
  }

  /** Outputs: the answers to commands, and the periodic state. */
  stateFeeds(read: Feed["read"]): Feed[] {
    return [this.results(read), { topic: `${this.prefixes.tele}STATE`, read }];
  }

  /** Inputs: `read` is handed a way to look into the sensor readings, wherever the message holds them. */
  sensorFeeds(read: (at: Payload["at"], payload: Payload) => ReturnType<Feed["read"]>): Feed[] {
    const { stat, tele } = this.prefixes;
    return [
      { topic: `${tele}SENSOR`, read: (payload) => read((...path) => payload.at(...path), payload) },
      {
        topic: `${stat}STATUS10`,
        read: (payload) => read((...path) => payload.at("StatusSNS", ...path), payload),
      },
    ];
  }

  onOff(value: unknown): boolean | undefined {
    const [off, on] = this.config.state;
    return value === on ? true : value === off ? false : undefined;
  }

  /** `part` tells the entity from the device's others. A `spec.name` is final; `label` follows the device's name. */
  found(kind: Kind, part: string, label: string | undefined, behaviour: Behaviour): Found {
    const { dn, t, onln, ofln, dslp } = this.config;
    const name = behaviour.spec.name ?? fullName(cleanName(dn) ?? cleanName(t), cleanName(label));
    const read = ({ text }: Payload) => (text === onln ? true : text === ofln ? false : undefined);
    const sources = [{ topic: `${this.prefixes.tele}LWT`, read }];
    return {
      id: discoveredId(kind, this.mac, part),
      entity: {
        ...behaviour,
        spec: { ...behaviour.spec, kind, name },
        qos: 0,
        // A device in deep sleep is offline between its readings.
        availability: dslp ? undefined : { mode: "latest", sources },
        defects: [],
      },
    };
  }
}
