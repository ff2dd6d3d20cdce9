/** The keeper as an owner meets it: the command line, a real broker, and a relay that answers. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connectPeer, freePort, startBroker } from "../support/broker.js";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

const patiently = { timeout: 30_000 };

async function startShed(more = "") {
  const broker = await startBroker();
  const peer = await connectPeer(broker.url, ["+/set"]);
  onTestFinished(async () => {
    await peer.stop();
    await broker.stop();
  });
  const config = `model: none
http: { port: 0 }
links: { shed: { type: mqtt, url: "${broker.url}" } }
devices:
  heater: { kind: switch, name: Heater, mqtt: { command_topic: heater/set } }
  fogger: { kind: fan, name: Fogger, mqtt: { command_topic: fogger/set } }
  air: { kind: sensor, name: Air, unit: °C, mqtt: { state_topic: air/now } }
${more}`;
  const folder = scratchFolder({ "bridle.yaml": config });
  const bridle = bridleIn(folder);
  const serve = async () => {
    const running = await bridle.serve();
    await running.logged(({ type, connected }) => type === "link" && connected);
    return running;
  };
  const write = (text: string) => writeFileSync(join(folder, "bridle.yaml"), text);
  return { peer, bridle, config, serve, write, last: (id: string) => peer.payloads(`${id}/set`).at(-1) };
}

test("a frost rule heats through a timed run, a reload and a restart, and yields to an off until it is handed back", async () => {
  const rule =
    "automations:\n  frost: { name: Frost guard, while: air < 3, do: { device: heater, set: on }, else: { device: heater, set: off } }\n";
  const { peer, bridle, config, serve, write, last } = await startShed(rule);
  const heatsWhenCold = () =>
    expect.poll(() => peer.publish("air/now", "1").then(() => last("heater")), patiently).toBe("ON");
  const ask = async (text: string) => (await bridle.run("ask", text)).stdout;
  const running = await serve();
  await heatsWhenCold();

  await ask("put the heater on for half an hour");
  expect((await bridle.run("reload")).stdout).toContain("has not changed");
  write(config.replace("name: Air", "name: Shed Air"));
  expect((await bridle.run("reload")).stdout).toContain("has been reloaded");
  expect(await ask("turn everything off")).toContain("left Heater on");
  expect(peer.payloads("heater/set")).toEqual(["ON", "ON"]);

  running.child.kill("SIGTERM");
  await running.exited;
  expect(last("heater")).toBe("OFF");
  await serve();
  await heatsWhenCold();

  expect(await ask("turn off the heater")).toContain("Frost guard");
  await peer.publish("air/now", "0");
  expect(await ask("why is the heater off?")).toContain("Frost guard");
  expect(last("heater")).toBe("OFF");
  await ask("back to automatic");
  await expect.poll(() => last("heater"), patiently).toBe("ON");
}, 120_000);

test.each([
  ["run", 2],
  ["safe", 0],
  ["stop", 0],
])("after a typo and a crash, %s still pays a debt", async (command, code) => {
  const { bridle, config, serve, write, last } = await startShed();
  const running = await serve();
  await bridle.run("ask", "run the fogger for 20 minutes");
  expect(last("fogger")).toBe("ON");
  write(`${config}devcies: 1\n`);
  running.child.kill("SIGKILL");
  await running.exited;
  expect(await bridle.run(command)).toMatchObject({ code, stderr: expect.stringContaining("devcies") });
  expect(last("fogger")).toBe("OFF");
});

test("an output that left the config while Bridle was down is still switched off", async () => {
  const { bridle, config, serve, write, last } = await startShed();
  const running = await serve();
  await bridle.run("ask", "run the fogger for 20 minutes");
  running.child.kill("SIGKILL");
  await running.exited;
  write(config.replace(/ {2}fogger.*\n/, ""));
  await serve();
  expect(last("fogger")).toBe("OFF");
});

test("with Bridle's own broker, an off that falls due during a reload reaches a relay that reconnects late", async () => {
  const port = await freePort();
  const config = (topic: string) => `model: none
http: { port: 0 }
links: { own: { type: mqtt, broker: { port: ${port} } } }
devices:
  auger: { kind: switch, name: Auger, mqtt: { command_topic: auger/set }, safety: { max_on: 4s } }
  bin: { kind: sensor, mqtt: { state_topic: ${topic} } }
`;
  const folder = scratchFolder({ "bridle.yaml": config("bin/old") });
  const bridle = bridleIn(folder);
  const connectRelay = async () => {
    const relay = await connectPeer(`mqtt://127.0.0.1:${port}`, ["auger/set"]);
    onTestFinished(() => relay.stop());
    return relay;
  };
  const running = await bridle.serve();
  await running.logged(({ type, connected }) => type === "link" && connected);
  await connectRelay();
  await bridle.run("ask", "turn on the auger");
  writeFileSync(join(folder, "bridle.yaml"), config("bin/new"));
  await bridle.run("reload");
  await running.logged(
    ({ type, cause, status }) => type === "action" && cause === "max_on" && status === "sent",
  );
  const relay = await connectRelay();
  await expect.poll(() => relay.payloads("auger/set"), { timeout: 30_000 }).toContain("OFF");
});
