import { describe, expect, test } from "vitest";
import { as, off, on, startRig } from "./rig.js";

type Rig = Awaited<ReturnType<typeof startRig>>;

/** The process dies with the command on the wire. */
async function crashDuring(rig: Rig, device: string, begin: () => unknown) {
  rig.manners[device] = "mute";
  void begin();
  await rig.wait("100ms");
  rig.crash();
  rig.manners[device] = "obeys";
}

describe("a command that a crash left open", () => {
  test("is settled by reading back, and never replayed", async () => {
    const rig = await startRig({ pump: {} });
    await crashDuring(rig, "pump", () => rig.begin("pump", on, { key: "once" }));
    await rig.restart();
    expect(rig.runtime.parts.safety.journal.recent(1)[0].status).toBe("confirmed");
    expect((await rig.set("pump", on, { key: "once" })).status).toBe("unknown");
    expect(rig.sent("pump")).toEqual([on]);
    expect(rig.alerts()).toContain("notice restart");
  });

  test.each([1, 2])(
    "makes that device alone refuse until it reports, after %i restarts",
    async (restarts) => {
      const rig = await startRig({ pump: {}, heater: {} });
      await crashDuring(rig, "pump", () => rig.begin("pump", on));
      rig.reportsOnConnect = false;
      for (let count = 0; count < restarts; count++) await rig.restart();
      expect(await rig.set("pump", on)).toMatchObject({ status: "refused", code: "unsettled" });
      expect((await rig.set("heater", on)).status).toBe("confirmed");
      await rig.change("pump", off);
      expect(rig.runtime.parts.alerts.active()).toEqual([]);
      expect((await rig.set("pump", on)).status).toBe("confirmed");
    },
  );
});

test("a button, which cannot be read back, refuses after the crash but not at every later start", async () => {
  const rig = await startRig({ feeder: { kind: "button" } });
  rig.manners.feeder = () => {
    rig.crash();
    return { kind: "acknowledged" };
  };
  await rig.begin("feeder", { press: true });
  rig.manners.feeder = "acks";
  await rig.restart();
  expect((await rig.set("feeder", { press: true })).code).toBe("unsettled");
  await rig.wait("1s");
  await rig.restart();
  expect((await rig.set("feeder", { press: true })).status).toBe("confirmed");
});

describe("on_boot", () => {
  test("is the safe state by default, after a reboot and not after a restart", async () => {
    const rig = await startRig({ pump: { state: on }, lamp: { kind: "light", state: on } });
    await rig.restart();
    expect(rig.permits).toEqual([]);
    await rig.reboot();
    expect(rig.actual).toEqual({ pump: off, lamp: on });
  });

  test("is still owed if the first process after the reboot dies early", async () => {
    const rig = await startRig({ pump: { state: on } });
    const { connect } = rig;
    rig.connect = () => {
      const { store, timeline } = rig.runtime.parts;
      store.writeWhenPossible(() => timeline.mark());
      rig.crash();
    };
    await rig.reboot();
    rig.connect = connect;
    await rig.restart();
    expect(rig.actual.pump).toEqual(off);
  });

  test("may be a state with a delay", async () => {
    const rig = await startRig({ filter: { safety: { on_boot: { state: "on", delay: "2m" } } } });
    await rig.reboot();
    await rig.wait("119s");
    expect(rig.permits).toEqual([]);
    await rig.wait("1s");
    expect(rig.sent("filter")).toEqual([on]);
  });

  test("waits for a rest, and for what it requires", async () => {
    const rig = await startRig({
      chiller: { safety: { on_boot: "on", min_off: "20m" } },
      pump: { safety: { on_boot: "on", requires: ["valve is open"] } },
      valve: { kind: "valve", safety: { on_boot: "open" } },
    });
    rig.presence = "alive";
    await rig.reboot();
    await rig.wait("19m");
    expect(rig.actual).toMatchObject({ chiller: off, pump: on });
    await rig.wait("62s");
    expect(rig.actual.chiller).toEqual(on);
  });

  test("last brings back a confirmed state, but no timed run and no unanswered command", async () => {
    const last = { safety: { on_boot: "last" } };
    const rig = await startRig({ steady: last, timed: last, unanswered: last });
    await rig.set("steady", on);
    await rig.set("timed", on, { for: "1h" });
    await crashDuring(rig, "unanswered", () => rig.begin("unanswered", on));
    for (const state of Object.values(rig.actual)) state.on = false;
    rig.reportsOnConnect = false;
    await rig.reboot();
    await rig.wait("5m");
    expect(rig.actual).toEqual({ steady: on, timed: off, unanswered: off });
  });
});

test("callers are admitted only after overdue outputs have been sent safe", async () => {
  const rig = await startRig({ pump: {} });
  await rig.set("pump", on, { for: "1m" });
  let phase: string | undefined;
  rig.manners.pump = () => {
    phase ??= rig.runtime.phase;
    return { kind: "acknowledged" };
  };
  await rig.restart("2m");
  expect(phase).toBe("ready");
});

describe("discovery", () => {
  const plug = { announced: { kind: "switch", name: "Plug", safety: { max_on: 3_600_000 } } };

  test("never overrides the config", async () => {
    const rig = await startRig({ plug: { ...plug, name: "Kiln", safety: { max_on: "1m" } } });
    expect(rig.runtime.devices()[0].name).toBe("Kiln");
    expect((await rig.set("plug", on)).hold.forMs).toBe(60_000);
  });

  test("cannot drop a device until its hold has ended", async () => {
    const rig = await startRig({ plug });
    await rig.set("plug", on, { for: "1m" });
    rig.host.withdraw("plug");
    await rig.wait("1m");
    expect(rig.actual.plug).toEqual(off);
    expect(rig.runtime.devices()).toEqual([]);
  });

  test("brings an overdue device long after the start, which is then sent safe", async () => {
    const rig = await startRig({ plug });
    await rig.set("plug", on, { for: "1m" });
    rig.online = false;
    await rig.restart("2m");
    await rig.wait("1h");
    rig.connect(true);
    await rig.wait("0s");
    expect(rig.actual.plug).toEqual(off);
  });
});

describe("across a restart", () => {
  test("a turn that was cut short is reported with its task and its caller, and not finished", async () => {
    const rig = await startRig({ pump: {}, heater: {} });
    const caller = as("operator", "mqtt");
    await rig.read("turn on the pump and the heater");
    await crashDuring(rig, "pump", () =>
      rig.runtime.ask({ text: "turn on the pump and the heater", caller }),
    );
    await rig.restart();
    expect(rig.runtime.parts.sessions.transcript("operator/default", 5)).toMatchObject([
      { status: "interrupted", caller, task: { step: 1, results: [], pending: [{}, {}] } },
    ]);
    const { reply } = await rig.ask("is the heater on", caller);
    expect(reply).toMatch(/A restart cut short .*pump: on \(unknown\)\. The rest was not done/);
    expect(rig.permits).toHaveLength(1);
  });

  test("the conversation goes on, for its own caller only", async () => {
    const rig = await startRig({ pump: {}, heater: {} });
    await rig.ask("turn on the heater", as("operator"));
    await rig.restart();
    expect((await rig.ask("turn it off")).actions).toEqual([]);
    expect((await rig.ask("turn it off", as("operator"))).actions).toMatchObject([
      { device: "heater", set: off },
    ]);
  });

  test("a turn's key returns its first result", async () => {
    const rig = await startRig({ pump: {} });
    const ask = () => rig.runtime.ask({ text: "turn on the pump", key: "k" });
    const first = await ask();
    await rig.restart();
    expect(await ask()).toEqual(first);
    expect(rig.permits).toHaveLength(1);
  });
});
