import { existsSync, writeFileSync } from "node:fs";
import { totalmem } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { systemClock, within } from "../core/clock.js";
import { BridleError } from "../core/errors.js";
import { check, describeProblems } from "../core/problems.js";
import { listSerialPorts } from "../devices/serial/ports.js";
import { packagePath } from "../inference/package-root.js";
import { BrokerConnection } from "../mqtt/connection.js";
import { type BrokerSettings, brokerSchema } from "../mqtt/settings.js";
import { readOptions, stringOption } from "./options.js";

const localBroker = "mqtt://127.0.0.1:1883";
const brokerWaitMs = 3_000;

export interface Findings {
  name: string;
  ports: string[];
  /** `problem` says why it could not be connected to. */
  broker: { url: string; problem?: string };
}

/** It lists serial ports without opening them, since that would reset their boards, and asks only the one broker. */
export async function initCommand(args: string[]): Promise<number> {
  const { values } = readOptions(args, { broker: stringOption, "home-assistant": stringOption });
  const file = resolve(values.config ?? "bridle.yaml");
  if (existsSync(file))
    throw new BridleError("bad_input", `${file} already exists. Name another with --config.`);
  const settings = check(brokerSchema, { url: values.broker ?? localBroker });
  if (!settings.ok) throw new BridleError("bad_input", describeProblems(settings.problems));

  const name = basename(dirname(file)).replace(/[^\p{L}\p{N}_]+/gu, "_") || "bridle";
  const address = values["home-assistant"];
  if (address !== undefined && values.broker !== undefined)
    throw new BridleError(
      "bad_input",
      "Give --home-assistant or --broker. With both, each device would come twice.",
    );
  if (address !== undefined) {
    const { setUpHomeAssistant } = await import("./init-home-assistant.js");
    const { lines, summary } = await setUpHomeAssistant(address);
    writeFileSync(file, [...configHead(name), ...lines].join("\n"), { mode: 0o600 });
    console.log(`${summary}\nWrote ${file}. Next: bridle doctor, then bridle run`);
    return 0;
  }

  const broker = { url: settings.value.url, problem: await tryBroker(settings.value) };
  const findings = { name, ports: listSerialPorts(), broker };
  writeFileSync(file, configText(findings), { mode: 0o600 });
  console.log(
    [
      findings.ports.length > 0
        ? `Serial ports: ${findings.ports.join(", ")}`
        : "No serial board is plugged in.",
      broker.problem ? `${broker.problem} To use another, pass --broker URL.` : "Found the MQTT broker.",
      `Wrote ${file}. Next: bridle doctor, then bridle run`,
    ].join("\n"),
  );
  return 0;
}

async function tryBroker(settings: BrokerSettings): Promise<string | undefined> {
  const clock = systemClock();
  let connection: BrokerConnection | undefined;
  const answer = new Promise<{ problem?: string }>((done) => {
    connection = new BrokerConnection(settings, {
      clock,
      onConnect: () => done({}),
      onDisconnect: (problem) => done({ problem }),
    });
    connection.start();
  });
  const { problem } = (await within(clock, brokerWaitMs, answer)) ?? {
    problem: "The MQTT broker did not answer.",
  };
  await connection?.stop();
  return problem;
}

/** A board reports a little less memory than it is sold with. */
function talkAdvice(memoryBytes: number): string[] {
  if (memoryBytes < 3.5e9)
    return [
      "# talk: http://192.168.1.10:8080/v1 # for open questions; this board is too small for a good model",
    ];
  const model = memoryBytes < 7e9 ? "smollm2-1.7b" : "smollm3-3b";
  return [
    `# talk: ${model} # for open questions; fetch it with bridle models pull and that name`,
    "# admission: { turn_timeout: 5m } # a talking model on the board needs more than the usual minute",
  ];
}

function configHead(name: string): string[] {
  return [
    `# yaml-language-server: $schema=${packagePath("config/schema.json")}`,
    `name: ${JSON.stringify(name)}`,
    "data: ./data # the database, and the owner's token",
    "model: default # or none, for plain commands only",
    ...talkAdvice(totalmem()),
    "http: { port: 8787 } # add host: 0.0.0.0 to reach it from other machines",
    "",
  ];
}

export function configText({ name, ports, broker }: Findings): string {
  const off = (lines: string[]) => lines.map((line) => line.replace(/^ {2}/, "  # "));
  const serial = (path: string, index: number) => [
    `  board${index === 0 ? "" : index + 1}: { type: serial, path: ${JSON.stringify(path)} }`,
  ];
  const mqtt = [`  house: { type: mqtt, url: ${JSON.stringify(broker.url)}, discovery: true }`];
  const foundNothing = ports.length === 0 && broker.problem !== undefined;
  const example = [
    "  pump:",
    "    kind: switch",
    "    name: Water Pump",
    "    purpose: waters the tomatoes",
    ...(foundNothing
      ? ["    link: bench"]
      : ["    link: house", "    mqtt: { command_topic: pump/set, state_topic: pump/state }"]),
    "    safety: { max_on: 10m }",
  ];
  return [
    ...configHead(name),
    "links:",
    "  # A board that runs the Bridle library describes its own devices. Opening its port resets it:",
    "  # remove any port here that belongs to something else.",
    ...(ports.length > 0 ? ports.flatMap(serial) : off(serial("/dev/serial/by-id/usb-Arduino*", 0))),
    "  # With discovery, what Zigbee2MQTT, ESPHome, Tasmota and the like announce needs no config.",
    "  # Add username and password if the broker wants them, or use broker: true in place of url to run one.",
    ...(broker.problem ? off(mqtt) : mqtt),
    ...(foundNothing
      ? ["  # Nothing was found, so here is a simulated link to try.", "  bench: { type: sim }"]
      : []),
    "",
    "# Declare devices here, or give a discovered one a name, an area or limits under its id (see bridle devices).",
    "devices:",
    ...(foundNothing ? example : off(example)),
    "",
    "# alerts:",
    '#   webhook: { url: "https://ntfy.example.com/my-topic" }',
    "",
  ].join("\n");
}
