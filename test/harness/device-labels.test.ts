import { expect, test } from "vitest";
import { createRuntime } from "../../src/index.js";
import { startHatchery } from "../outputs/site.js";
import { scratchFolder } from "../support/folder.js";
import { startRuntime } from "../support/runtime.js";

const kiln = { kind: "switch", name: "Kiln", aliases: ["oven"], area: "studio" };
const labelsOf = ({ name, aliases, area }) => ({ name, aliases, area });

test("a label outlasts restarts and outranks the file, until the file's own value changes", async () => {
  const data = scratchFolder({});
  const boot = async (device, changes?) => {
    const config = { data, model: "none", links: { bench: { type: "sim" } }, devices: { kiln: device } };
    const runtime = await createRuntime({ config });
    await runtime.start();
    if (changes) runtime.parts.labels.change("kiln", changes);
    const [view] = runtime.devices();
    await runtime.stop();
    return labelsOf(view);
  };
  const given = { name: "Big Kiln", aliases: ["furnace"], area: "Yard" };
  expect(await boot(kiln, given)).toEqual(given);
  expect(await boot({ ...kiln, purpose: "fires pots" })).toEqual(given);
  expect(await boot({ ...kiln, name: "Old Kiln" })).toEqual({ ...given, name: "Old Kiln" });
  expect(await boot(kiln)).toEqual({ ...given, name: "Kiln" });
  expect(await boot(kiln, { aliases: null, area: "" })).toEqual({
    name: "Kiln",
    aliases: ["oven"],
    area: null,
  });
});

test("a new name is understood at once, and does not lift a garage door's approval", async () => {
  const { runtime, set, state } = await startRuntime({
    devices: { kiln, up: { kind: "cover", name: "Garage" } },
  });
  runtime.parts.labels.change("kiln", { name: "Raku Burner" });
  await runtime.ask("turn on the raku burner");
  expect(state("kiln").on).toBe(true);
  runtime.parts.labels.change("up", { name: "Big Blind" });
  expect(await set("up", { position: 100 })).toMatchObject({ status: "needs_approval" });
});

test("a discovered device keeps its label through a reload, until the file names it", async () => {
  const rig = await startHatchery({}, { plug: { announced: { kind: "switch" } } });
  const plug = () => labelsOf(rig.runtime.parts.registry.device("plug"));
  rig.runtime.parts.labels.change("plug", { name: "Urn", area: "Canteen" });
  await rig.reload({ pump: { name: "Bilge" } });
  expect(plug()).toMatchObject({ name: "Urn", area: "Canteen" });
  await rig.reload({ plug: { name: "Kettle" } });
  expect(plug()).toMatchObject({ name: "Kettle", area: "Canteen" });
});

test("a label stays when the device is announced afresh", async () => {
  const { runtime } = await startRuntime({ devices: { kiln } });
  const { registry, labels } = runtime.parts;
  const announced = registry.device("kiln");
  labels.change("kiln", { name: "Big Kiln" });
  registry.remove("kiln");
  registry.put({ ...announced, name: "Kiln 2" });
  expect(registry.device("kiln").name).toBe("Big Kiln");
  expect(labels.change("kiln", { name: null }).name).toBe("Kiln 2");
});
