/** The main job, with nothing scripted: the real reader, and a real broker. */
import { expect, onTestFinished, test } from "vitest";
import { connectPeer, startBroker } from "../support/broker.js";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

const sentence = "give the tomatoes some water for 20 seconds";
const watered = {
  route: "matcher",
  stopReason: "done",
  actions: [{ device: "pump", set: { on: true }, status: "confirmed" }],
};

test("the sentence runs the simulated greenhouse's pump, and it stops", async () => {
  const bridle = bridleIn(scratchFolder());
  const result = JSON.parse((await bridle.run("ask", sentence, "--json")).stdout);
  expect(result).toMatchObject(watered);
  expect((await bridle.run("trace")).stdout).toMatch(
    /matched.*intent .*for 20 seconds.*on=true.*confirmed.*on=false: confirmed \(timed\)/s,
  );
}, 180_000);

test("the sentence moves an MQTT device, but not while the tank is low", async () => {
  const broker = await startBroker();
  const peer = await connectPeer(broker.url, ["pump/set"]);
  onTestFinished(async () => void (await Promise.all([peer.stop(), broker.stop()])));
  peer.client.on("message", (_topic, payload) => peer.client.publish("pump/state", payload));
  const config = `http: { port: 0 }
links: { house: { type: mqtt, url: "${broker.url}" } }
devices:
  pump:
    kind: switch
    name: Water Pump
    mqtt: { command_topic: pump/set, state_topic: pump/state }
    safety: { max_on: 10m, requires: ["tank > 10"] }
  tank: { kind: sensor, name: Tank Level, unit: "%", mqtt: { state_topic: tank/level } }`;
  const bridle = bridleIn(scratchFolder({ "bridle.yaml": config }));
  const running = await bridle.serve();
  await running.logged(({ type, connected }) => type === "link" && connected);
  const askWithTankAt = async (level) => {
    const shown = async () => {
      await peer.publish("tank/level", level);
      return (await bridle.run("devices")).stdout;
    };
    await expect.poll(shown, { timeout: 30_000 }).toContain(`${level}%`);
    return JSON.parse((await bridle.run("ask", sentence, "--json")).stdout);
  };

  expect(await askWithTankAt("4")).toMatchObject({
    stopReason: "refused",
    reply: expect.stringContaining("Tank Level is at 4%"),
  });
  expect(await askWithTankAt("60")).toMatchObject(watered);
  await running.logged(
    ({ type, cause, status }) => type === "action" && cause === "timed" && status === "confirmed",
    60_000,
  );
  expect(peer.payloads("pump/set")).toEqual(["ON", "OFF"]);
}, 180_000);
