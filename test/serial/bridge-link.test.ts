// Control flow against a scripted board. test/rigs/serial.test.ts runs the real firmware.
import { expect, test } from "vitest";
import { encodeFrame, FrameReader } from "../../src/devices/serial/frames.js";
import { issuePermit } from "../../src/safety/runner.js";
import { startLive, until } from "./live.js";
import { listen } from "./tcp-peer.js";

const relay = { id: "relay", kind: "switch", max: 1, keep: 1 };

async function connect(facts: object[] = [relay], options: object = {}, devices: object = {}) {
  const board = {
    facts,
    version: 1,
    sets: [] as string[][],
    onSet: ([nonce, seq, , level]: string[]) => board.say(`ok ${nonce} ${seq} ${level}`),
    say: (body: string) => void sockets[0].write(encodeFrame(body)),
  };
  const { path, sockets } = await listen((socket) => {
    const reader = new FrameReader();
    socket.on("data", (bytes) => {
      for (const [verb, ...words] of reader.push(bytes).map((body) => body.split(" "))) {
        if (verb === "hello") board.say(`welcome ${words[0]} ${board.version} ${board.facts.length} shed`);
        if (verb === "ping") board.say(`pong ${words[0]}`);
        if (verb === "set") board.onSet(board.sets[board.sets.push(words) - 1]);
        if (verb !== "list") continue;
        const entries = Object.entries(board.facts[words[0]]);
        for (const fact of "end" in board.facts[words[0]] ? entries : [...entries, ["end", entries.length]])
          board.say(`about ${words[0]} ${fact.join(" ")}`);
      }
    });
  });
  const live = await startLive({ type: "serial", path, timeout: "5s", ...options }, devices);
  const { links } = live.runtime.parts;
  const connections = () => live.events.filter(({ type, data }) => type === "link" && data.connected).length;
  await until(connections);
  const send = (commandId: string, terms: object = {}, signal = new AbortController().signal) => {
    const device = live.registry.device("relay");
    const permit = issuePermit({
      commandId,
      device,
      set: { on: true },
      implied: [],
      protective: false,
      ...terms,
    });
    return links.get("wire").send(permit, signal);
  };
  const restart = async () => {
    const before = connections();
    board.say("idle shed");
    await until(() => connections() > before);
  };
  const warnings = () =>
    live.events.filter(({ type }) => type === "serial_device").map(({ data }) => data.problem);
  return { ...live, board, send, restart, warnings, sockets };
}

test("a retry keeps its seq, and never crosses a session unless it is protective", async () => {
  const { board, send, restart } = await connect([relay], { timeout: "100ms" });
  const off = { set: { on: false }, protective: true };
  board.onSet = () => {};
  expect(await send("dose", { forMs: 5_000 })).toMatchObject({ kind: "unknown", repeatable: true });
  await send("dose", { forMs: 4_000 });
  await send("off", off);
  await restart();
  expect(await send("dose")).toMatchObject({ kind: "unknown", repeatable: false });
  await send("off", off);
  await until(() => board.sets.length === 4);
  expect(board.sets.map(([, seq, , level]) => `${seq}:${level}`)).toEqual(["1:1", "1:1", "2:0", "1:0"]);
  expect(board.sets[3][0]).not.toBe(board.sets[0][0]);
});

test("a run that is all but over is never sent as untimed", async () => {
  const { board, send } = await connect();
  await send("late", { forMs: 0 });
  expect(board.sets[0][4]).toBe("1");
  expect(await send("long", { forMs: 12 * 86_400_000 })).toMatchObject({ kind: "failed" });
});

test("an answer to another command or session confirms nothing, nor does a report that crossed it", async () => {
  const { board, send, state } = await connect();
  board.onSet = ([nonce, seq]) => {
    for (const body of [`ok ${nonce} 9${seq} 1`, `ok 9${nonce} ${seq} 1`, "is relay 1", "idle shed"])
      board.say(body);
  };
  expect(await send("dose")).toMatchObject({ kind: "unknown", repeatable: false });
  expect(state("relay")).toEqual({});
});

test("a command that is cancelled while it waits its turn is never written", async () => {
  const { board, send } = await connect();
  const answer = board.onSet;
  board.onSet = () => {};
  const [flying, waiting] = [new AbortController(), new AbortController()];
  const first = send("first", {}, flying.signal);
  const second = send("second", {}, waiting.signal);
  await until(() => board.sets.length === 1);
  board.onSet = answer;
  waiting.abort();
  flying.abort();
  expect(await send("off", { set: { on: false }, protective: true })).toEqual({ kind: "acknowledged" });
  expect([(await first).kind, (await second).kind]).toEqual(["unknown", "failed"]);
  expect(board.sets.map((words) => words[3])).toEqual(["1", "0"]);
});

test("a new sketch replaces the devices, and one bad description spoils no other", async () => {
  const { board, restart, registry, warnings } = await connect();
  board.facts = [
    { id: "probe", kind: "sensor", name: "Sump probe", colour: "red" },
    { id: "../x", kind: "sensor" },
    { id: "robot", kind: "robot" },
    { id: "miscounted", kind: "switch", end: 9 },
  ];
  await restart();
  expect(registry.devices().map(({ name }) => name)).toEqual(["Sump probe"]);
  expect([...new Set(warnings())]).toEqual([
    "Bridle does not understand its id.",
    "Bridle does not understand its kind.",
  ]);
});

test("the config renames a relay and makes it a valve, but cannot make an output of a sensor", async () => {
  const { board, set, state, ready, isUp, warnings } = await connect(
    [relay, { id: "probe", kind: "sensor" }],
    {},
    { drip: { kind: "valve", serial: { id: "relay" } }, probe: { kind: "switch" } },
  );
  await ready("drip");
  expect(await set("drip", { position: 100 })).toMatchObject({ status: "confirmed" });
  expect([board.sets.at(-1).slice(2, 4), state("drip")]).toEqual([["relay", "1"], { position: 100 }]);
  expect(isUp("probe")).toBe(false);
  expect(warnings()[0]).toContain("the board has a sensor");
});

test("a board of another protocol version is left alone", async () => {
  const { board, problem, isUp } = await connect();
  board.version = 2;
  board.say("idle shed");
  await until(() => problem().includes("speaks protocol 2"));
  expect(isUp("relay")).toBe(false);
});
