import fc from "fast-check";
import { expect, test } from "vitest";
import { httpFeature } from "../../src/channels/http/feature.js";
import { kindReaders } from "../../src/devices/mqtt/build-entity.js";
import { readAnnouncement } from "../../src/devices/mqtt/discovery/home-assistant.js";
import { startMessages } from "../../src/devices/mqtt/endpoint.js";
import { Payload } from "../../src/devices/mqtt/payload.js";
import { isTopic } from "../../src/mqtt/topics.js";
import { startRuntime } from "../support/runtime.js";
import { holds, oneOf } from "./holds.js";

const oddValue = fc.oneof(
  fc.constantFrom(
    0,
    -1,
    1e308,
    1e-320,
    2 ** 53,
    true,
    null,
    "",
    "\ud800",
    "\0",
    "__proto__",
    "constructor",
    [],
    {},
  ),
  oneOf("1ms 36500d 0s 9999-12-31 0000-01-01 lamp tank on + # {{1/0}}"),
  fc.jsonValue({ maxDepth: 2 }),
);

/** One value somewhere inside `data` is replaced. */
function mutated(data, path: number[], value) {
  const [choice, ...rest] = path;
  const keys = data instanceof Object ? Object.keys(data) : [];
  if (choice === undefined || keys.length === 0) return value;
  const key = keys[choice % keys.length];
  return Object.assign(structuredClone(data), { [key]: mutated(data[key], rest, value) });
}

const setLamp = { device: "lamp", set: { brightness: { by: 5 } }, for: "5s" };
const requests = [
  ["ask", { text: "turn on the lamp", session: "a", area: "shed" }],
  ["devices/lamp", { set: { on: true, brightness: 40 }, for: "5s" }],
  ["devices/dose", { set: { value: { by: 2 } } }],
  ["tools/set", setLamp],
  ["tools/read", { devices: ["tank"], field: "value" }],
  ["tools/history", { devices: ["tank"], statistic: "lowest", period: "today" }],
  ["tools/explain", { devices: ["lamp"] }],
  [
    "automations",
    { at: "06:30", every: "2d", date: "2027-03-11", do: [{ device: "lamp", set: "on", for: "5s" }] },
  ],
  ["automations", { when: "tank < 5", for: "1m", hysteresis: 1, do: [{ wait: "1s" }, { notify: "{tank}" }] }],
  ["history/tank", { from: "2026-12-31", to: "2027-01-02T00:00Z", points: 5, field: "value" }],
  ["history/tank", { period: "3h" }],
];

test("no request with one odd value is a fault of Bridle's", async () => {
  const devices = {
    lamp: { kind: "light", area: "shed", features: ["on", "brightness"] },
    dose: { kind: "number", sim: { state: { value: 1 } } },
    tank: { kind: "sensor", sim: { state: { value: 40 } } },
  };
  const config = { devices, http: { port: 0 }, admission: { burst: 1e6 } };
  const { runtime, events } = await startRuntime(config, { serve: true });
  const headers = { authorization: `Bearer ${runtime.identities.ownerToken}` };
  const base = `${runtime.feature(httpFeature).url}/v1/`;
  await holds(
    fc.tuple(fc.constantFrom(...requests), fc.array(fc.nat(9), { minLength: 1, maxLength: 3 }), oddValue),
    async ([[path, sound], place, value]) => {
      const data = mutated(sound, place, value);
      const query = () =>
        new URLSearchParams(
          Object.entries(data).map(([key, item]) => [
            key,
            typeof item === "string" ? item : JSON.stringify(item),
          ]),
        );
      const response = await (path.startsWith("history")
        ? fetch(`${base}${path}?${query()}`, { headers })
        : fetch(base + path, { method: "POST", headers, body: JSON.stringify(data) }));
      const answer = await response.json();
      expect(answer).not.toMatchObject({ fault: "system" });
      expect(events.splice(0).filter(({ type }) => type === "fault")).toEqual([]);
      expect(Number.isFinite(runtime.parts.registry.state("dose").value)).toBe(true);
      return response.ok;
    },
    0.1,
  );
});

test("an announcement with odd values is a problem, or a device whose readings and commands are sound", () => {
  const announced = oneOf(Object.keys(kindReaders).join(" ")).chain((kind) => {
    const keys = Object.keys(kindReaders[kind].shape);
    const topics = Object.fromEntries(keys.filter((key) => key.endsWith("_topic")).map((key) => [key, key]));
    const odd = fc.dictionary(fc.constantFrom(...keys), oddValue, { maxKeys: 2 });
    return odd.map((given) => ({ kind, keys: { ...topics, options: ["on"], ...given } }));
  });
  return holds(
    fc.tuple(announced, oddValue),
    ([{ kind, keys }, heard]) => {
      const [{ entity }] = readAnnouncement(kind, ["thing"], JSON.stringify(keys));
      if (!entity) return false;
      const payload = new Payload(typeof heard === "string" ? heard : JSON.stringify(heard));
      const readings = entity.feeds.flatMap((feed) => Object.values(feed.read(payload, {})));
      expect(readings.filter((value) => Number.isNaN(value))).toEqual([]);
      for (const message of startMessages(entity)) expect(isTopic(message.topic)).toBe(true);
      return true;
    },
    0.3,
  );
});
