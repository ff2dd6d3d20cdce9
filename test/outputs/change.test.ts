import { expect, test } from "vitest";
import { as, chill, off, on, start, startHatchery, stop } from "./site.js";

const plug = { announced: { kind: "switch" } };
const token = "a-token-of-the-neighbour";

test("a reload keeps a link whose devices only get other names and limits", async () => {
  const rig = await startHatchery({}, { plug });
  await rig.set("pump", on, { for: "1h" });
  await rig.reload({ pump: { name: "Bilge", safety: { max_on: "5m" } }, plug: { name: "Kettle" } });
  expect([rig.connections, rig.permits.length]).toEqual([1, 1]);
  expect(rig.runtime.devices().map(({ name }) => name)).toEqual(expect.arrayContaining(["Bilge", "Kettle"]));
  await rig.wait("5m");
  expect(rig.isOn("pump")).toBe(false);
});

test("an output that leaves the config is sent safe first", async () => {
  const rig = await startHatchery();
  await rig.set("pump", on);
  await rig.set("lamp", on);
  await rig.reload({ pump: null });
  expect([rig.isOn("pump"), rig.isOn("lamp")]).toEqual([false, true]);
});

test("a rule that is changed to another output pays for the first", async () => {
  const rig = await startHatchery({ chill });
  await rig.read("shed", 2);
  rig.config.automations = { chill: { ...chill, do: start("coil"), else: stop("coil") } };
  await rig.reload();
  expect([rig.isOn("lamp"), rig.isOn("coil")]).toEqual([false, true]);
});

test("an id that nothing has announced is an alert after a minute, until it turns up", async () => {
  const rig = await startHatchery({}, { plug }, { stop: { when: "big_buton is on" } });
  await rig.wait("59s");
  expect(rig.alerts()).toEqual([]);
  await rig.wait("2s");
  expect(rig.texts()).toEqual([expect.stringContaining("big_buton")]);
  rig.host.announce("big_buton", { kind: "binary_sensor" });
  await rig.wait("2s");
  expect(rig.standing()).toEqual([]);
});

test("a stored rule whose sensor has gone is paused with an alert, until the sensor is back", async () => {
  const rig = await startHatchery();
  const id = await rig.create({ when: "sump > 90", do: stop("pump") });
  await rig.reload({ sump: null });
  expect([rig.all().get(id).state.paused, rig.texts()]).toEqual([
    true,
    [expect.stringContaining('no device "sump"')],
  ]);
  await rig.reload();
  expect([rig.all().get(id).state.paused, rig.standing()]).toEqual([undefined, []]);
});

test("removing a phone pauses its rules, pays their debts and voids its approvals", async () => {
  const rig = await startHatchery({}, { door: { kind: "lock" } });
  const { identities } = rig.runtime;
  const phone = identities.identify(
    identities.pairings.redeem(identities.pairings.offer("guest", "operator")),
    "http",
  );
  await rig.create({ when: "spill", do: { device: "door", set: "unlocked" } }, phone);
  await rig.create(chill, phone);
  await rig.read("shed", 2);
  const { approvalId } = await rig.set("door", { locked: false }, { caller: phone });
  identities.pairings.remove(phone.id);
  await rig.change("spill", on);
  expect((await rig.approve(approvalId)).status).toBe("refused");
  expect([rig.actual.door.locked, rig.isOn("lamp"), rig.standing().length]).toEqual([true, false, 2]);
});

test("a caller that is lowered to viewer starts nothing more, by rule or by return", async () => {
  const rig = await startHatchery(
    {},
    { coil: { state: on } },
    { callers: { neighbour: { role: "operator", token } } },
  );
  const neighbour = rig.runtime.identities.identify(token, "http");
  const id = await rig.create({ every: "1h", do: start("pump", { for: "1m" }) }, neighbour);
  await rig.set("coil", off, { for: "10m", caller: neighbour });
  rig.config.callers = { neighbour: { role: "viewer", token } };
  await rig.reload();
  await rig.wait("3h");
  expect([rig.sent("pump"), rig.isOn("coil")]).toEqual([[], false]);
  await rig.manage("resume", id);
  await rig.wait("2h");
  expect(rig.sent("pump")).toContainEqual(on);
});

test.each(["pause", "skip"])(
  "to %s the rule of an essential heater needs the approval that its off would",
  async (op) => {
    const rig = await startHatchery({ chill }, { lamp: { safety: { essential: true } } });
    await rig.read("shed", 2);
    const { approvalId } = await rig.manage(op, "chill", as("operator"));
    expect([rig.isOn("lamp"), rig.all().get("chill").state.paused]).toEqual([true, undefined]);
    expect((await rig.approve(approvalId)).status).toBe("ok");
    if (op === "pause") expect(rig.isOn("lamp")).toBe(false);
  },
);

test("a removed rule can be restored, and acts again", async () => {
  const rig = await startHatchery();
  const id = await rig.create(chill);
  await rig.read("shed", 2);
  await rig.manage("remove", id);
  await rig.manage("restore", id);
  expect(rig.sent("lamp")).toEqual([on, off, on]);
});

test("a controller whose target gives no value says so", async () => {
  const rig = await startHatchery(
    { warm: { keep: { sensor: "water", target: "mark", raise: "coil" } } },
    { mark: { kind: "number", state: { value: 60 } } },
  );
  await rig.read("mark", null);
  expect([rig.sent("coil"), rig.texts()]).toEqual([
    [on, off],
    [expect.stringContaining("mark gives no reading")],
  ]);
});

test("a timed run ends when its automation leaves the config, also one that kept no state", async () => {
  const rig = await startHatchery({ rinse: { changes: "sump", do: start("pump", { for: "1h" }) } });
  await rig.read("sump", 60);
  expect(rig.isOn("pump")).toBe(true);
  rig.config.automations = {};
  await rig.reload();
  expect(rig.isOn("pump")).toBe(false);
});

test("a timed pause does not lift the pause of an automation whose author is gone", async () => {
  const rig = await startHatchery({}, {}, { callers: { neighbour: { role: "operator", token } } });
  const id = await rig.create(chill, rig.runtime.identities.identify(token, "http"));
  rig.config.callers = {};
  await rig.reload();
  rig.all().manage({ op: "pause", ids: [id], forMs: 60_000 }, { caller: as("owner") });
  await rig.wait("2m");
  expect([rig.all().get(id).state.paused, rig.standing()]).toEqual([true, [`paused:${id}`]]);
});
