import { expect, test } from "vitest";
import { impatient, startSite } from "./site.js";

const base = {
  dn: "Cellar",
  hn: "cellar-1",
  mac: "A0B1C2D3E4F5",
  t: "cellar",
  ft: "%topic%_%id%/%prefix%/",
  tp: ["c", "s", "t"],
};
const topic = (part: string) => `tasmota/discovery/${base.mac}/${part}`;
const home = "cellar_D3E4F5";
const id = (kind: string, part: string) => `${kind}.${base.mac}.${part}`;

async function announced(config: object) {
  const site = await startSite(impatient);
  await site.say(topic("config"), { ...base, ...config });
  await site.say(`${home}/t/LWT`, "Online");
  return site;
}

test("relays use the device's own topics and words, and are asked for their state once", async () => {
  const site = await announced({ rl: [1, 1, 0], fn: ["Tasmota", "Chiller"], state: ["AUS", "AN"] });
  expect(site.ids().map((one) => site.registry.device(one).name)).toEqual(["Cellar", "Chiller"]);
  expect(site.peer.payloads(`${home}/c/STATE`)).toEqual([""]);
  await site.say(`${home}/s/RESULT`, { POWER2: "AN" });
  expect(site.ids().map(site.state)).toEqual([{}, { on: true }]);
  expect(await site.sentFor(id("switch", "power2"), { on: false })).toEqual([`${home}/c/Power2 AUS`]);
});

test("a shutter's relays are one cover", async () => {
  const site = await announced({ rl: [3, 3, 1], sho: [1] });
  const cover = id("cover", "shutter1");
  expect(site.ids()).toEqual([cover, id("switch", "power3")]);
  await site.say(`${home}/s/STATUS10`, { StatusSNS: { Shutter1: { Position: 30 } } });
  expect(site.state(cover)).toEqual({ position: 70 });
  expect(await site.sentFor(cover, { position: 10 })).toEqual([`${home}/c/ShutterPosition1 90`]);
  expect(await site.sentFor(cover, { position: 0 })).toEqual([`${home}/c/ShutterClose1 `]);
});

test("a light is dimmed by its own channel, and a fan has three speeds", async () => {
  const lights = await announced({ rl: [2, 2], lt_st: 5, lk: 0 });
  expect(await lights.sentFor(id("light", "power2"), { brightness: 35 })).toEqual([`${home}/c/Dimmer2 35`]);
  const fans = await announced({ rl: [2, 0, 0, 0], if: 1 });
  expect(await fans.sentFor(id("fan", "fan"), { speed: 50 })).toEqual([`${home}/c/FanSpeed 2`]);
});

test("sensors may come before their device, and go with it", async () => {
  const site = await startSite();
  const sn = { Time: "x", "DS18B20-1": { Temperature: 50 }, ENERGY: { Power: [1, 2] }, TempUnit: "F" };
  await site.say(topic("sensors"), { sn });
  await site.say(topic("config"), { ...base, swc: [1, -1] });
  await site.say(`${home}/t/SENSOR`, { ...sn, Switch1: "ON" });
  expect(
    site.runtime
      .devices()
      .slice(1)
      .map(({ state }) => state),
  ).toEqual([{ on: true }, { value: 50, unit: "°F" }, { value: 1, unit: "W" }, { value: 2, unit: "W" }]);
  await site.say(topic("config"), "");
  expect(site.ids()).toEqual([]);
});
