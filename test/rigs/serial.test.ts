// The compiled Uno firmware under avr8js, behind a pty. Needs socat and the packages of firmware.test.ts.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runBridle } from "../../scripts/firmware/running-bridle.js";
import { startLive, until } from "../serial/live.js";
import { useBench } from "./serial-bench.js";

const plugIn = useBench();
const pumpPin = 7;
const lastRunMs = (board, pin: number) => {
  const [rise, fall] = board.edges.filter((edge) => edge.pin === pin).slice(-2);
  return fall.boardMs - rise.boardMs;
};

async function runProcess(folder: string, link: object) {
  const bridle = await runBridle(folder, { links: { bench: { type: "serial", ...link } } });
  onTestFinished(() => bridle.kill("SIGKILL"));
  const pump = async () => (await bridle.request("/v1/devices")).find(({ id }) => id === "pump");
  await until(async () => {
    const view = await pump();
    return view?.available && view.state.on === false && view.timeLeftMs === undefined;
  });
  return { ...bridle, pump };
}

test("with no device config a sentence raises the pin, and with the runtime killed it drops at its deadline", async () => {
  const { board, folder, path } = await plugIn("examples/Greenhouse");
  const bridle = await runProcess(folder, { path });
  const answer = await bridle.request("/v1/ask", { text: "turn on the water pump for 4 seconds" });
  expect(answer.actions).toMatchObject([{ device: "pump", set: { on: true }, status: "confirmed" }]);
  expect(await bridle.pump()).toMatchObject({ name: "Water pump", timer: "device" });
  await bridle.kill("SIGKILL");
  await board.order({ do: "status" });
  expect(board.isHigh(pumpPin)).toBe(true);
  await until(() => board.isHigh(pumpPin) === false);
  // The run is shorter by the time that the command spent in the journal.
  expect(lastRunMs(board, pumpPin)).toBeGreaterThan(3_000);
  expect(lastRunMs(board, pumpPin)).toBeLessThan(4_005);
});

test("when the runtime hangs the board goes safe, and they find each other again", async () => {
  const { board, folder, path } = await plugIn("examples/Greenhouse");
  const bridle = await runProcess(folder, { path, safe_after: "2s" });
  expect(await bridle.request("/v1/devices/pump", { set: { on: true } })).toMatchObject({
    status: "confirmed",
  });
  const { boardMs } = await board.order({ do: "status" });
  await until(async () => (await board.order({ do: "status" })).boardMs > boardMs + 3_000);
  expect(board.isHigh(pumpPin)).toBe(true);
  process.kill(bridle.pid, "SIGSTOP");
  const stopped = await board.order({ do: "status" });
  await until(() => board.isHigh(pumpPin) === false);
  expect(board.edges.at(-1).boardMs - stopped.boardMs).toBeLessThan(2_050);
  process.kill(bridle.pid, "SIGCONT");
  await until(async () => (await bridle.pump()).state.on === false && (await bridle.pump()).available);
  expect(board.rises(pumpPin)).toBe(1);
});

test("readings are pushed, a failed probe has none, and a float switch cuts the pump", async () => {
  const { board, path } = await plugIn("examples/Greenhouse");
  await board.order({ do: "volts", channel: 0, volts: (465.5 / 1_024) * 5 });
  await board.order({ do: "input", pin: 2, high: true });
  const live = await startLive(
    { type: "serial", path },
    { pump: { safety: { requires: ["tank_empty == off"] } } },
  );
  await until(() => live.state("soil").value === 50 && live.state("tank_empty").on === false);
  expect(live.registry.device("soil")).toMatchObject({
    class: "moisture",
    fields: { value: { unit: "%", max: 100 } },
  });
  expect(live.registry.device("pump").safety).toMatchObject({ maxOnMs: 600_000, safe: { on: false } });
  await live.ready("pump");
  expect(await live.set("pump", { on: true })).toMatchObject({ status: "confirmed" });
  await board.order({ do: "input", pin: 2, high: false });
  await until(() => board.rises(pumpPin) === 1 && board.isHigh(pumpPin) === false);
  await board.order({ do: "volts", channel: 0, volts: 0 });
  await until(() => live.state("soil").value === undefined);
});

test("active-low relays never click at boot, and the board holds limits that the config relaxes", async () => {
  const { board, path } = await plugIn("examples/RelayBoard");
  const live = await startLive(
    { type: "serial", path, timeout: "5s" },
    { compressor: { safety: { min_off: "1ms" } }, drain: { safety: { max_on: "1h" } } },
  );
  await live.ready("chime");
  await Promise.all(["compressor", "drain", "hatch"].map(live.ready));
  expect(new Set(board.edges.filter(({ high }) => !high).map(({ pin }) => pin))).toEqual(new Set([4]));
  expect(live.registry.device("aerator").safety).toMatchObject({ essential: true, safe: { on: true } });
  expect(live.registry.device("work_light").safety.safe).toBe("keep");
  expect(await live.set("compressor", { on: true })).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("3 minutes"),
  });
  expect(await live.set("drain", { position: 100 }, { for: "6m" })).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("at most 5 minutes"),
  });
  expect(await live.set("drain", { position: 50 })).toMatchObject({ status: "refused" });
  const { approvalId } = await live.set("hatch", { locked: false });
  await live.runtime.approve(approvalId, true);
  await until(() => board.isHigh(8) === false && live.state("hatch").locked === false);
  expect([board.isHigh(3), board.isHigh(7)]).toEqual([true, true]);
});

test("a vent is reported as on its way until its own sensor says that it has arrived", async () => {
  const { board, path } = await plugIn("examples/MotorisedVent");
  await board.order({ do: "volts", channel: 0, volts: 1 });
  const live = await startLive({ type: "serial", path });
  await live.ready("vent");
  expect(await live.set("vent", { position: 80 })).toMatchObject({ status: "sent" });
  await board.order({ do: "volts", channel: 0, volts: 2.5 });
  await until(() => live.state("vent").position === 50);
  expect([board.isHigh(5), board.isHigh(6)]).toEqual([true, false]);
  await board.order({ do: "volts", channel: 0, volts: 4 });
  await until(() => live.state("vent").position === 80 && board.isHigh(5) === false);
});

test("numbers, dimming and callbacks reach the sketch, and its own moves are reported", async () => {
  const { board, path } = await plugIn("test/Workbench");
  const live = await startLive({ type: "serial", path });
  await Promise.all(["lamp", "latch"].map(live.ready));
  expect(live.state("echo")).toEqual({});
  expect(await live.set("setpoint", { value: 21.5 })).toMatchObject({ status: "confirmed" });
  await until(() => live.state("echo").value === 21.5);
  await live.set("latch", { on: true });
  await until(() => live.state("latched").on === true);
  await live.set("setpoint", { value: 35 });
  await until(() => live.state("latch").on === false);

  await live.set("lamp", { brightness: 25 });
  await live.set("lamp", { on: false });
  expect(await live.set("lamp", { on: true })).toMatchObject({ status: "confirmed" });
  expect(live.state("lamp")).toEqual({ on: true, brightness: 25 });
  const before = board.rises(9);
  await until(() => board.rises(9) > before + 20);
  const [rise, fall, next] = board.edges.slice(
    board.edges.findLastIndex(({ pin, high }) => pin === 9 && high) - 2,
  );
  expect((fall.boardMs - rise.boardMs) / (next.boardMs - rise.boardMs)).toBeCloseTo(0.25, 1);
});

test("a reset ends the run for good, and a hung sketch is revived", async () => {
  const { board, path } = await plugIn("examples/Greenhouse");
  const live = await startLive({ type: "serial", path, safe_after: "2s" });
  for (const [index, mishap] of ["reset", "freeze"].entries()) {
    await live.ready("pump");
    expect(await live.set("pump", { on: true })).toMatchObject({ status: "confirmed" });
    await board.order({ do: mishap });
    await until(() => live.isUp("pump") && live.state("pump").on === false);
    await board.order({ do: "status" });
    expect([board.isHigh(pumpPin), board.rises(pumpPin)]).toEqual([false, index + 1]);
  }
});

test("a pattern follows the board to a new port, past a board of another name", async () => {
  const { board, folder } = await plugIn("examples/Greenhouse");
  const other = await plugIn("examples/MotorisedVent");
  await other.board.order({ do: "unplug" });
  await other.board.order({ do: "plug", path: join(folder, "ttyACM1"), resets: true });
  const live = await startLive({ type: "serial", path: join(folder, "ttyACM*"), board: "greenhouse" });
  await live.ready("pump");
  await board.order({ do: "unplug" });
  await until(() => live.problem().includes("is called roof, not greenhouse"));
  expect(await live.set("pump", { on: true })).toMatchObject({ status: "refused" });
  await board.order({ do: "plug", path: join(folder, "ttyACM2"), resets: true });
  await live.ready("pump");
  expect(await live.set("pump", { on: true })).toMatchObject({ status: "confirmed" });
  expect(live.registry.device("vent")).toBeUndefined();
});

test("a sketch that only prints is recognised, and then read in plain mode", async () => {
  const source = `void setup() { Serial.begin(115200); Serial.println("Logger version: 2"); }
    void loop() {
      Serial.print("temp="); Serial.print(21.5); Serial.print(" humidity="); Serial.println(NAN); delay(100);
    }`;
  const { path } = await plugIn("Logger", { source });
  const first = await startLive({ type: "serial", path });
  await until(() => first.problem().includes("set protocol: plain"));
  const second = await startLive({ type: "serial", path, protocol: "plain" });
  await until(() => second.problem().includes("Another program has"));
  await first.runtime.stop();
  await until(() => second.state("temp").value === 21.5);
  expect(second.registry.devices().map(({ id }) => id)).toEqual(["temp"]);
});
