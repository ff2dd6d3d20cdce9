import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { httpSection } from "../../src/channels/http/config.js";
import { readConfig } from "../../src/create-runtime.js";
import { scratchFolder } from "../support/folder.js";

const fileWith = (content) => join(scratchFolder({ "bridle.yaml": content }), "bridle.yaml");
const problemsIn = (content) =>
  readConfig(fileWith(content)).then(
    () => [],
    (error) => error.message.split("\n").map((line) => line.replace(/^.*bridle\.yaml/, "")),
  );

const clean = `links:
  bench: { type: sim }
devices:
  pump:
    kind: switch
    safety: { max_on: 10m, essential: false, safe: off, requires: ["tank > 10"] }
  tank: { kind: sensor, max: 100 }
`;

test("an empty file is a config of defaults, with its data beside it", async () => {
  const file = fileWith("# nothing yet\n");
  const config = await readConfig(file);
  expect(config).toMatchObject({
    name: "bridle",
    data: join(file, "../data"),
    model: { use: "default" },
  });
  expect(config.features.get(httpSection)).toMatchObject({ host: "127.0.0.1", port: 8787 });
});

test.each([
  ["a byte-order mark and CRLF", `\uFEFF${clean.replaceAll("\n", "\r\n")}`],
  ["no-break spaces and bare CR", clean.replaceAll(" ", "\u00a0").replaceAll("\n", "\r")],
  ["a spaced duration", clean.replace("10m", "10 min")],
  ["no and false for flags and states", clean.replace("false", "no").replace("off", "false")],
  ["a quoted number", clean.replace("100", '"100"')],
  ["one condition without a list", clean.replace('["tank > 10"]', "tank > 10")],
  ["empty sections", `---\n${clean}areas:\nhttp:\n`],
  ["an anchor", `x-limit: &limit 10m\n${clean.replace("10m", "*limit")}`],
])("%s reads like the clean file", async (_name, content) => {
  expect((await readConfig(fileWith(content))).devices).toEqual((await readConfig(fileWith(clean))).devices);
});

test("every problem comes at once, with its line, its key and the likely fix", async () => {
  const problems = await problemsIn(`nmae: shed
http: { port: eighty }
links:
  bench: { type: sim }
  radio: { type: simm }
devices:
  pump:
    kind: swich
    link: bench
    safety:
      max_onn: 10m
      min_off: 10
  fan: { kind: fan, link: bnech, features: [sped] }
`);
  expect(problems).toEqual([
    ':1: nmae: unknown key; did you mean "name"?',
    ':2: http.port: got "eighty"; expected a number',
    ':5: links.radio.type: got "simm"; did you mean "sim"?',
    ':8: devices.pump.kind: got "swich"; did you mean "switch"?',
    ':11: devices.pump.safety.max_onn: unknown key; did you mean "max_on"?',
    ":12: devices.pump.safety.min_off: got 10; expected a duration with a unit, such as 30s, 10 min or 1h 30m",
    ':13: devices.fan.link: there is no link "bnech"; did you mean "bench"?',
    ':13: devices.fan.features: a fan has no "sped"; did you mean "speed"?',
  ]);
});

test.each([
  [
    clean.replace("tank > 10", "tnak > 10"),
    ':6: devices.pump.safety.requires: "tnak" is not a device id or a field of one; did you mean "tank"?',
  ],
  [clean.replace("max_on: 10m", "max_on: "), ":6: devices.pump.safety.max_on: it has no value"],
  [clean.replace("safe: off", "safe: on"), "this limit ends in off, but the safe state is on"],
  [clean.replace("  tank", "  pump"), ":7: this key is given twice"],
  [clean.replace("  pump", "\tpump"), "indent with spaces, not tabs"],
  ["devices:\n  pump: { kind: switch }", ":2: devices.pump: it needs a link"],
  ["- pump", "expected keys with values"],
  ["callers:\n  sam: { role: viewr, token: abcdefghijklmnop }", 'did you mean "viewer"?'],
  [Buffer.from("\uFEFFname: shed", "utf16le"), "save it again as UTF-8"],
])("problem %# is named", async (content, message) => {
  expect((await problemsIn(content)).join("\n")).toContain(message);
});

test("variables are filled in as text, also inside braces, and a missing one is named", async () => {
  vi.stubEnv("TEST_PORT", "9000");
  vi.stubEnv("TEST_KEY", "a: [b} #c");
  const dollar = "$";
  const config = await readConfig(
    fileWith(
      `http: { port: ${dollar}{TEST_PORT} }\nname: ${dollar}{TEST_NAME:-shed}\nsecrets:\n  key: ${dollar}{TEST_KEY}`,
    ),
  );
  expect(config).toMatchObject({
    name: "shed",
    secrets: { key: "a: [b} #c" },
  });
  expect(config.features.get(httpSection).port).toBe(9000);
  expect(await problemsIn(`http:\n  port: ${dollar}{TEST_UNSET}`)).toEqual([
    ":2: http.port: the environment variable TEST_UNSET is not set",
  ]);
  vi.unstubAllEnvs();
});

test("a PIN keeps its leading zero, and a bad token is not echoed", async () => {
  expect((await readConfig(fileWith("approvals: { pin: 04721 }"))).approvals.pin).toBe("04721");
  const [problem] = await problemsIn("callers:\n  sam: { role: viewer, token: hunter22 }");
  expect(problem).toBe(":2: callers.sam.token: expected at least 12 characters, and no spaces");
});

test("passwords and payloads keep their very characters, and curled quotes and a fence are not among them", async () => {
  const { links, devices } = await readConfig(
    fileWith(`\`\`\`yaml
links: { house: { type: mqtt, url: 127.0.0.1, username: 0x1F, password: 12e3 } }
devices:
  pump: { kind: switch, name: “Butt Pump”, mqtt: { command_topic: ‘pump/set’, payload_on: 1.0, payload_off: False } }
\`\`\`
`),
  );
  expect(links.house.options).toMatchObject({ username: "0x1F", password: "12e3" });
  expect(devices.pump).toMatchObject({
    spec: { name: "Butt Pump" },
    wiring: { command_topic: "pump/set", payload_on: "1.0", payload_off: "False" },
  });
});

test("one anchor may serve a thousand devices", async () => {
  const pumps = Array.from({ length: 1_000 }, (_, index) => `  pump${index}: { <<: *pump }\n`);
  const { devices } = await readConfig(fileWith(`x-pump: &pump { kind: switch }\n${clean}${pumps.join("")}`));
  expect(devices.pump999.spec.kind).toBe("switch");
});

test.each([
  ["stop: { when: ! tank }", ":8: there are no tags"],
  ["secrets: { key: !secret weather }", ":8: there are no tags"],
  ["  tank: { kind: sensor }", ":8: this key is given twice"],
  ["---\nname: other", ":8: the file holds several documents"],
  ["alerts: { mqtt: { url: 127.0.0.1, topic: alerts/# } }", ":8: alerts.mqtt.topic"],
  ['uplink: { url: "mqtt://me:se/cr@et@host" }', 'got "mqtt://me:[redacted]@host"'],
])("%j is refused, with its line", async (line, problem) => {
  expect(await problemsIn(`${clean}${line}\n`)).toEqual([expect.stringContaining(problem)]);
});

test("Modbus unit 0 is an address over TCP, and a broadcast on RTU", async () => {
  const site = (path) => `links: { bus: { type: modbus, path: "${path}", unit: 0 } }
devices: { pump: { kind: switch, modbus: { coil: 1 } } }`;
  expect(await problemsIn(site("tcp://127.0.0.1"))).toEqual([]);
  expect(await problemsIn(site("/dev/ttyUSB0"))).toEqual([expect.stringContaining("every unit at once")]);
});
