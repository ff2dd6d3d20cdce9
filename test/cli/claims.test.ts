/** The keeper as an owner meets it: the command line, a real broker, and a relay that answers. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connectPeer, freePort, startBroker } from "../support/broker.js";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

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
