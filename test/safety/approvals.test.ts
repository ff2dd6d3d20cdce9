import { describe, expect, test } from "vitest";
import { as, on, startRig } from "./rig.js";

const unlock = { locked: false };
const door = { kind: "lock" };

describe("an approval", () => {
  test("works once", async () => {
    const rig = await startRig({ door });
    const { approvalId } = await rig.set("door", unlock);
    expect(rig.permits).toEqual([]);
    const both = await Promise.all([rig.approve(approvalId), rig.approve(approvalId)]);
    await rig.restart();
    expect([...both, await rig.approve(approvalId)].map(({ status }) => status)).toEqual([
      "confirmed",
      "refused",
      "refused",
    ]);
    expect(rig.sent("door")).toEqual([unlock]);
  });

  test("is bound to the values that were worked out when it was asked for", async () => {
    const rig = await startRig({
      vent: { kind: "cover", state: { position: 40 }, safety: { approval: "always" } },
    });
    const { approvalId } = await rig.set("vent", { position: { by: 10 } });
    await rig.change("vent", { position: 80 });
    await rig.approve(approvalId);
    expect(rig.sent("vent")).toEqual([{ position: 50 }]);
  });

  test.each([
    ["expired", (rig) => rig.wait("5m 1s")],
    ["lapsed", (rig) => rig.restart()],
    ["lapsed", (rig) => rig.stop().then(() => rig.runtime.releaseStop())],
    ["turned down", (rig, id) => rig.runtime.approve(id, false)],
  ])("is no good once it has %s (%#)", async (word, happen) => {
    const rig = await startRig({ door });
    const { approvalId } = await rig.set("door", unlock);
    await happen(rig, approvalId);
    expect(await rig.approve(approvalId)).toMatchObject({
      status: "refused",
      reason: expect.stringContaining(word),
    });
    expect(rig.permits).toEqual([]);
  });

  test("waives only the approval check", async () => {
    const rig = await startRig({
      pump: { safety: { approval: "always", requires: ["tank > 10"] } },
      tank: { kind: "sensor", state: { value: 50 } },
    });
    const { approvalId } = await rig.set("pump", on);
    await rig.change("tank", { value: 5 });
    expect(await rig.approve(approvalId)).toMatchObject({ status: "refused", code: "interlock" });
  });

  test("is not acted on if it cannot be recorded", async () => {
    const rig = await startRig({ door });
    const { approvalId } = await rig.set("door", unlock);
    rig.board.diskFull = true;
    expect((await rig.approve(approvalId)).status).toBe("refused");
    expect(rig.permits).toEqual([]);
  });

  test("is a right of its own, and only the owner may give it to their own request", async () => {
    const rig = await startRig({ door }, { roles: { warden: { can: ["control", "approve"] } } });
    const { approvalId } = await rig.set("door", unlock, { caller: as("warden") });
    await expect(rig.approve(approvalId, as("operator"))).rejects.toThrow("may not approve");
    await expect(rig.approve(approvalId, as("warden"))).rejects.toThrow("Someone else");
    expect((await rig.approve(approvalId, { ...as("warden"), id: "another" })).status).toBe("confirmed");
  });

  test("that the caller cannot give is announced", async () => {
    const rig = await startRig({ door });
    const { approvalId } = await rig.set("door", unlock, { caller: as("operator") });
    expect(rig.alerts()).toEqual([`notice approval:${approvalId}`]);
  });

  test.each(["keep", "locked"])("is not escaped by locking for one second (safe: %s)", async (safe) => {
    const rig = await startRig({ door: { ...door, state: unlock, safety: { safe } } });
    await rig.set("door", { locked: true }, { for: "1s" });
    await rig.wait("1h");
    expect(rig.sent("door")).not.toContainEqual(unlock);
  });
});

describe("by voice, a lock", () => {
  const speaker = as("owner", "voice");
  const approvals = { pin: "0472" };

  test("needs a second channel when there is no PIN", async () => {
    const rig = await startRig({ door });
    const { reply, actions } = await rig.ask("unlock the door", speaker);
    expect(reply).toContain(`bridle approve ${actions[0].approvalId}`);
    await rig.ask("yes", speaker);
    await expect(rig.approve(actions[0].approvalId, speaker)).rejects.toThrow("A spoken yes cannot");
    expect(rig.permits).toEqual([]);
    expect((await rig.approve(actions[0].approvalId, as("owner"))).status).toBe("confirmed");
  });

  test("opens for the PIN and not for a yes, and the PIN is never stored", async () => {
    const rig = await startRig({ door }, { approvals });
    for (const text of ["unlock the door", "yes", "one two three four"]) await rig.ask(text, speaker);
    expect(rig.permits).toEqual([]);
    await rig.ask("zero four seven two", speaker);
    expect(rig.sent("door")).toEqual([unlock]);
    expect(rig.board.disk.db.serialize().includes("seven two")).toBe(false);
  });

  test("takes no PIN for 15 minutes after three wrong ones", async () => {
    const rig = await startRig({ door }, { approvals });
    const attempt = async (pin: string) =>
      rig.approve((await rig.set("door", unlock, { caller: speaker })).approvalId, speaker, pin);
    for (const pin of ["1111", "2222", "3333"]) await expect(attempt(pin)).rejects.toThrow("not the PIN");
    await expect(attempt("0472")).rejects.toThrow("Too many");
    expect(rig.alerts()).toEqual(["notice pin"]);
    await rig.wait("15m");
    expect((await attempt("0472")).status).toBe("confirmed");
  });
});
