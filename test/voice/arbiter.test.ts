import { expect, test } from "vitest";
import { Arbiter } from "../../src/voice/arbiter.js";

function house() {
  const arbiter = new Arbiter();
  const microphones = [0, 1, 2].map(() => ({ pendingSpeech: undefined }));
  for (const microphone of microphones) arbiter.add(microphone);
  const spanOf = (span: object) => ({ startMs: 0, endMs: 2_000, power: 1, saidElsewhere: "", ...span });
  return {
    begin(index: number, span: object) {
      microphones[index].pendingSpeech = spanOf(span);
    },
    drop(index: number) {
      microphones[index].pendingSpeech = undefined;
    },
    hear(index: number, text: string, { unsure = false, ...span } = {}) {
      microphones[index].pendingSpeech = undefined;
      return arbiter.decide(microphones[index], { text, unsure }, spanOf(span));
    },
  };
}

test("the loudest of three answers, though it finishes last and alone hears the end", async () => {
  const { begin, hear } = house();
  begin(1, { power: 2 });
  begin(2, { power: 3 });
  const decisions = await Promise.all([
    hear(0, "run the sprinkler"),
    hear(1, "run the sprinkler", { power: 2 }),
    hear(2, "run the sprinkler for two minutes", { power: 3, endMs: 4_000 }),
  ]);
  expect(decisions.map((decision) => decision?.text)).toEqual([
    undefined,
    undefined,
    "run the sprinkler for two minutes",
  ]);
});

test("a quieter microphone answers when the louder finds that it was not spoken to", async () => {
  const { begin, drop, hear } = house();
  begin(1, { power: 2 });
  const decision = hear(0, "open the skylight");
  drop(1);
  expect(await decision).toEqual({ text: "open the skylight", unsure: false });
});

test.each([
  ["the same words, louder", "open the skylight", { power: 9 }, false],
  ["a mishearing", "often this guy lied to me", { unsure: true }, false],
  ["the opposite verb", "close the skylight", {}, false],
  ["sound that the network held up", "Open the skylight.", { startMs: 4_000, endMs: 4_010 }, false],
  ["another person's command", "turn off the lantern", {}, true],
  ["the same command later", "open the skylight", { startMs: 6_000, endMs: 8_000 }, true],
])("after one microphone has answered, %s at another", async (_, text, details, acts) => {
  const { hear } = house();
  await hear(0, "open the skylight");
  expect((await hear(1, text, details)) !== undefined).toBe(acts);
});

test("a stop counts in every room, and voids a command that was still waiting", async () => {
  const { begin, hear } = house();
  begin(1, { power: 2 });
  const waiting = hear(0, "run the sprinkler");
  expect([await hear(0, "stop"), await hear(1, "stop")]).toMatchObject([{ text: "stop" }, { text: "stop" }]);
  expect(await waiting).toBeUndefined();
});

test("Bridle's voice from another room is dropped, and other words during it are read back", async () => {
  const { hear } = house();
  const saidElsewhere = "The emergency stop is pressed. Say yes or no.";
  for (const text of ["Emergency stop", "Yes"])
    expect(await hear(0, text, { saidElsewhere })).toBeUndefined();
  expect(await hear(0, "open the skylight", { saidElsewhere })).toMatchObject({ unsure: true });
  expect(await hear(0, "stop everything", { saidElsewhere })).toMatchObject({ unsure: false });
});
