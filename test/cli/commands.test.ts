import { expect, test, vi } from "vitest";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

const config = `model: none
http: { port: 0 }
links: { bench: { type: sim } }
devices:
  mixer: { kind: switch, name: Dough Mixer }
  hatch: { kind: lock, name: Cellar Hatch }
`;
const site = () => bridleIn(scratchFolder({ "site.yaml": config }));
const isOff = ({ type, device, set, status }) =>
  type === "action" && device === "mixer" && !set.on && status === "confirmed";

test("with no config and nothing running, ask uses the greenhouse and stays until its timer has run", async () => {
  const bridle = bridleIn(scratchFolder());
  const asked = await bridle.run("ask", "run the irrigation pump for 2 seconds", "--json");
  const { runId, actions } = JSON.parse(asked.stdout);
  expect([asked.code, actions]).toEqual([0, [{ device: "pump", set: { on: true }, status: "confirmed" }]]);
  expect((await bridle.run("trace", runId)).stdout).toMatch(
    /pump on=true for 2 seconds: confirmed.*pump on=false: confirmed \(timed\)/s,
  );
});

test("commands find the running instance without being told its config", async () => {
  const bridle = site();
  await bridle.serve("--config", "site.yaml");
  expect((await bridle.run("ask", "turn", "on", "the", "dough", "mixer")).stdout).toContain("Dough Mixer");
  expect((await bridle.run("devices")).stdout).toMatch(/mixer +Dough Mixer +switch +on/);
  expect((await bridle.run("trace")).stdout).toContain("turn on the dough mixer");

  await bridle.run("ask", "unlock the cellar hatch");
  const [{ id }] = JSON.parse((await bridle.run("approve", "--json")).stdout);
  expect(await bridle.run("approve", id)).toMatchObject({ code: 0, stdout: "hatch: confirmed.\n" });

  expect((await bridle.run("stop")).stdout).toContain("Sent safe: Dough Mixer");
  expect((await bridle.run("ask", "turn on the dough mixer")).stdout).toContain("emergency stop is on");
  await bridle.run("resume");
  expect(JSON.parse((await bridle.run("ask", "turn on the dough mixer", "--json")).stdout).stopReason).toBe(
    "done",
  );
});

test("run answers piped lines, refuses a second instance, and sends held outputs safe on SIGTERM", async () => {
  const bridle = site();
  const running = await bridle.serve("--config", "site.yaml");
  running.child.stdin.write("run the dough mixer for 10 minutes\n");
  await running.logged(({ type }) => type === "turn");
  expect(await bridle.run("run", "--config", "site.yaml")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already running"),
  });
  running.child.kill("SIGTERM");
  expect(await running.exited).toMatchObject({ code: 0, stdout: expect.stringContaining("10 minutes") });
  expect(running.logs().find(isOff)).toMatchObject({ cause: "shutdown" });
});

test("a stop pressed while nothing runs holds at the next start", async () => {
  const bridle = site();
  expect((await bridle.run("stop", "--config", "site.yaml")).code).toBe(0);
  expect((await bridle.run("ask", "turn on the dough mixer", "--config", "site.yaml")).stdout).toContain(
    "emergency stop is on",
  );
});

test("a backup is taken and restored while it runs, and it comes back stopped", async () => {
  const bridle = site();
  const running = await bridle.serve("--config", "site.yaml");
  await bridle.run("ask", "turn on the dough mixer");
  expect((await bridle.run("backup", "copy.db")).code).toBe(0);
  await bridle.run("ask", "is the cellar hatch locked");
  expect(await bridle.run("restore", "site.yaml")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not a sound Bridle backup"),
  });
  expect((await bridle.run("restore", "copy.db")).code).toBe(0);
  await running.logged(({ type, url }) => type === "listening" && url !== running.url);
  expect((await bridle.run("trace")).stdout).toContain("turn on the dough mixer");
  expect((await bridle.run("ask", "turn on the dough mixer")).stdout).toContain("emergency stop is on");
});

test.each([
  [["devcies"], 'did you mean "devices"?'],
  [["ask"], "Say what you want"],
  [["ask", "hello", "--jsno"], "Unknown option '--jsno'"],
  [["run", "--config", "gone.yaml"], "Cannot read gone.yaml: there is no such file."],
  [["trace", "run-nothing"], 'There is no run "run-nothing"'],
])("bridle %j names the mistake", async (args, message) => {
  expect(await site().run(...args)).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("a lock is listed as jammed only if it is", async () => {
  const locks = `model: none
links: { bench: { type: sim } }
devices:
  hatch: { kind: lock, sim: { state: { locked: true, jammed: false } } }
  gate: { kind: lock, sim: { state: { locked: false, jammed: true } } }
`;
  const { stdout } = await bridleIn(scratchFolder({ "bridle.yaml": locks })).run("devices");
  expect(stdout).toMatch(/^hatch .* locked$/m);
  expect(stdout).toMatch(/^gate .* unlocked, jammed$/m);
}, 60_000);

test("ask with a Bridle of its own stays for every step of a sequence", async () => {
  const bridle = bridleIn(scratchFolder({ "bridle.yaml": `${config}  fan: { kind: switch }\n` }));
  const asking =
    "turn on the dough mixer for 1 second, then wait 2 seconds, then turn on the fan for 1 second";
  await bridle.run("ask", asking);
  const startedMs = performance.now();
  const { stderr } = await bridle.run("ask", "yes");
  expect(stderr).not.toContain("That is stored");
  expect(performance.now() - startedMs).toBeGreaterThan(4_000);
  expect((await bridle.run("automations")).stdout).toContain("No automation");
}, 60_000);

test("/resume at the prompt tells which rules apply again", async () => {
  const ruled = `${config}  heat: { kind: sensor, sim: { state: { value: 30 } } }
automations:
  stir: { while: heat > 20, do: { device: mixer, set: on } }
`;
  const { child, output, logged } = await bridleIn(scratchFolder({ "bridle.yaml": ruled })).serve();
  await logged(({ type, set }) => type === "action" && set.on);
  child.stdin.write("/stop\n/resume\n");
  await vi.waitFor(() => expect(output.stdout).toContain("The emergency stop is off"), 20_000);
  expect(output.stdout).toContain("These rules apply again");
}, 60_000);
