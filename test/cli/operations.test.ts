import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { configText } from "../../src/cli/init.js";
import { readConfig } from "../../src/create-runtime.js";
import { connectPeer, startBroker } from "../support/broker.js";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

async function brokerForTest() {
  const broker = await startBroker();
  onTestFinished(() => broker.stop());
  return broker;
}

/** `peer` hears every command. */
async function watchedBroker() {
  const broker = await brokerForTest();
  const peer = await connectPeer(broker.url, ["+/set"]);
  onTestFinished(() => peer.stop());
  return { broker, peer };
}

/** A broker that this test started and has stopped, so that nothing listens there. */
async function deadBroker() {
  const broker = await startBroker();
  await broker.stop();
  return broker;
}

const site = (url: string, more = "") => `model: none
http: { port: 0 }
links: { house: { type: mqtt, url: "${url}" } }
devices:
  mixer: { kind: switch, name: Dough Mixer, mqtt: { command_topic: mixer/set }, safety: { max_on: 10m } }
  auger: { kind: switch, name: Flour Auger, mqtt: { command_topic: auger/set } }
${more}`;

test("init writes a config that works, with a broker or with nothing, and overwrites none", async () => {
  for (const [broker, type] of [
    [await brokerForTest(), "mqtt"],
    [await deadBroker(), "sim"],
  ]) {
    const folder = scratchFolder();
    const bridle = bridleIn(folder);
    expect((await bridle.run("init", "--broker", broker.url)).code).toBe(0);
    const { links } = await readConfig(join(folder, "bridle.yaml"));
    expect(Object.values(links).map((link) => link.type.type)).toContain(type);
    expect((await bridle.run("init", "--broker", broker.url)).stderr).toContain("already exists");
  }
});

test("init gives each serial port a link", async () => {
  const text = configText({
    name: "shed",
    ports: ["/dev/ttyACM0", "/dev/ttyUSB0"],
    broker: { url: "mqtt://x", problem: "No." },
  });
  const { links } = await readConfig(join(scratchFolder({ "bridle.yaml": text }), "bridle.yaml"));
  expect(Object.values(links).map(({ options }) => options.path)).toEqual(["/dev/ttyACM0", "/dev/ttyUSB0"]);
});

test("doctor names a host-held limit and a missing model with their fixes, fails on a dead link, and sends nothing", async () => {
  const { broker, peer } = await watchedBroker();
  const folder = scratchFolder({
    "bridle.yaml": site(broker.url).replace("none", "default"),
    "dead.yaml": site((await deadBroker()).url),
  });
  const bridle = bridleIn(folder, { BRIDLE_MODELS: join(folder, "models") });
  const { code, stdout } = await bridle.run("doctor");
  expect(code).toBe(0);
  expect(stdout).toMatch(/warn +model .*bridle models pull/);
  expect(stdout).toMatch(/warn +site +mixer: only Bridle holds the time limit/);
  expect(await bridle.run("doctor", "--config", "dead.yaml")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/fail +site .*"house" is down/),
  });
  expect(peer.heard).toEqual([]);
});

test("doctor --speed times a board beside its running instance, and touches neither its devices nor its data", async () => {
  const { broker, peer } = await watchedBroker();
  const folder = scratchFolder({ "bridle.yaml": site(broker.url).replace("Dough Mixer", "Bench Lamp") });
  const bridle = bridleIn(folder, { BRIDLE_MODELS: join(folder, "models") });
  const running = await bridle.serve();
  await running.logged(({ type, connected }) => type === "link" && connected);
  const { code, stdout } = await bridle.run("doctor", "--speed");
  expect(code).toBe(0);
  expect(stdout).toMatch(/disk +Saving to disk takes \d/);
  expect(stdout).toMatch(/command +A plain command takes \d/);
  expect(stdout).toMatch(/ok +model +The model is switched off/);
  if (process.platform === "linux") expect(stdout).toMatch(/\d+ MB for the reader/);
  expect(peer.heard).toEqual([]);
  expect(running.logs().filter(({ type }) => type === "heard")).toEqual([]);
  expect(readdirSync(join(folder, "data")).filter((name) => name.startsWith(".speed"))).toEqual([]);
});

test("doctor --speed names a missing model, fails on a damaged one, and leaves nothing after Ctrl-C", async () => {
  const folder = scratchFolder({
    "bridle.yaml": "voice: {}",
    "damaged.yaml": "model: damaged.gguf",
    "damaged.gguf": "no weights",
  });
  const bridle = bridleIn(folder, { BRIDLE_MODELS: join(folder, "models") });
  expect(await bridle.run("doctor", "--speed")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/warn +model .*models pull.*\nwarn +speech .*models pull moonshine/),
  });
  expect(await bridle.run("doctor", "--speed", "--config", "damaged.yaml")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/fail +model .*could not load .*damaged\.gguf/),
  });

  const scratch = () => readdirSync(folder).filter((name) => name.startsWith(".speed"));
  const { child, exited } = bridle.start("doctor", "--speed", "--config", "damaged.yaml");
  await vi.waitFor(() => expect(scratch()).toHaveLength(1), { timeout: 30_000, interval: 5 });
  child.kill("SIGINT");
  expect([(await exited).code, scratch()]).toEqual([130, []]);
});

test("a reload keeps a hold's deadline, sends a removed device safe, and leaves the old config when the new is bad", async () => {
  const { broker, peer } = await watchedBroker();
  const folder = scratchFolder({ "bridle.yaml": site(broker.url) });
  const bridle = bridleIn(folder);
  const running = await bridle.serve();
  await running.logged(({ type, connected }) => type === "link" && connected);
  await bridle.run("ask", "run the dough mixer and the flour auger for 5 minutes");
  const reloadWith = (text) => {
    writeFileSync(join(folder, "bridle.yaml"), text);
    return bridle.run("reload");
  };
  const devices = async () => JSON.parse((await bridle.run("devices", "--json")).stdout);
  const [{ timeLeftMs }] = await devices();

  expect(await reloadWith(site(broker.url, "nmae: x"))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("bridle.yaml:7: nmae"),
  });
  const unloadable = await reloadWith(site(broker.url, "tools: { files: gone.mjs }"));
  expect(unloadable).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("the old one stays in force"),
  });
  await expect.poll(async () => (await devices())[1].available, { timeout: 30_000 }).toBe(true);
  expect(peer.heard.map(({ payload }) => payload)).toEqual(["ON", "ON"]);

  expect(
    (
      await reloadWith(
        site(broker.url)
          .replace(/ {2}auger.*/, "")
          .replace("Dough", "Big"),
      )
    ).code,
  ).toBe(0);
  const after = await devices();
  expect(after).toMatchObject([{ name: "Big Mixer" }]);
  expect(after[0].timeLeftMs).toBeGreaterThan(0);
  expect(after[0].timeLeftMs).toBeLessThan(timeLeftMs);
  expect([peer.payloads("mixer/set"), peer.payloads("auger/set")]).toEqual([["ON"], ["ON", "OFF"]]);
}, 120_000);

test("after a kill the stop hook sends outputs safe, and latches nothing", async () => {
  const { broker, peer } = await watchedBroker();
  const folder = scratchFolder({ "bridle.yaml": site(broker.url) });
  const bridle = bridleIn(folder);
  const running = await bridle.serve();
  expect((await bridle.run("safe")).stderr).toContain("Bridle is running");
  running.child.kill("SIGKILL");
  await running.exited;
  expect((await bridle.run("safe")).code).toBe(0);
  expect(new Set(peer.heard.map(({ topic, payload }) => `${topic} ${payload}`))).toEqual(
    new Set(["mixer/set OFF", "auger/set OFF"]),
  );
  expect(readFileSync(join(folder, "data/stop.latch"), "utf8")).toMatch(/^running/);
});
