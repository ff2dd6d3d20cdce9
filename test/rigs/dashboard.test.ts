import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { SimulatedClock } from "../../src/index.js";
import { connectPeer, startMosquitto } from "../support/broker.js";
import { scratchFolder } from "../support/folder.js";
import { greenhouse, network, open, site, sizes } from "./dashboard-bench.js";

const [minuteMs, hourMs] = [60_000, 3_600_000];
const soon = (read) => expect.poll(read, { timeout: 20_000 });
const operator = (id) => ({ id, role: "operator", channel: "http" });

/** A simulated clock that can be moved on, and otherwise keeps pace, so that the page's stream lives. */
function runningClock() {
  const clock = new SimulatedClock();
  let moving = Promise.resolve();
  const skip = (ms) => {
    moving = moving.then(() => clock.advance(ms));
    return moving;
  };
  const pace = setInterval(() => skip(25), 25);
  onTestFinished(() => clearInterval(pace));
  return { clock, skip };
}

test("an owner times, overrides, renames, asks and stops, on a small page that asks no other host", async () => {
  const automations = {
    airing: { name: "Airing", while: "temperature > 20", do: { device: "fan", set: "on" } },
    watering: { name: "Morning watering", at: "06:30", do: { device: "pump", set: "on", for: "3m" } },
    dusk: { name: "Vent shut for the night", at: "19:00", do: { device: "vent", set: "closed" } },
  };
  const { signedIn, state, runtime } = await site({ automations });
  const { page, requests, tile, press, see, say, go, picture } = await signedIn("mine", "owner", {
    viewport: sizes.desktop,
  });
  await see("Morning watering", page.getByRole("region", { name: "Next" }));
  await go("#/devices/pump");
  await press("Start");
  await see(/4:5\d left/);
  await see("timed by Bridle");
  await go("#/");
  await see("By you", page.getByRole("region", { name: "Running" }));
  await see("By Airing", page.getByRole("region", { name: "Running" }));
  await say("how full is the tank?");
  await say("turn on the grow lamp");
  await picture("home");

  await press("Air Fan: Off");
  await tile("Air Fan").getByRole("link").click();
  await see("Airing takes over");
  await picture("device");
  await press("Back to automatic");
  await see("Held by Airing");
  await soon(() => state("fan").on).toBe(true);

  await page.getByLabel("Name", { exact: true }).fill("Extractor");
  await page.getByLabel("Room").fill("Potting Bench");
  await page.getByLabel("Also called").fill("blower, whirligig");
  await press("Save");
  await page.getByRole("heading", { name: "Extractor" }).waitFor();
  expect(runtime.parts.registry.device("fan").aliases).toEqual(["blower", "whirligig"]);
  await go("#/");
  await page.getByRole("searchbox").fill("whirl bench");
  await soon(() => page.locator(".tile h3").allTextContents()).toEqual(["Extractor"]);

  await press("STOP");
  await see("The emergency stop is on.");
  await go("#/activity");
  await see("The emergency stop", page.locator(".row", { hasText: "Irrigation Pump: off" }));
  await see("By Airing", page.locator(".row", { hasText: "Extractor: on" }));
  await picture("activity");
  await press("Asked");
  await page.getByRole("link", { name: /turn on the grow lamp/ }).click();
  await see("set: confirmed");
  await picture("turn");
  await press("Resume");
  await press("Yes");
  await page.locator("header").getByText("The emergency stop is on.").waitFor({ state: "detached" });

  expect(requests.filter((request) => new URL(request.url()).hostname !== "board.local")).toEqual([]);
  const files = requests.filter((request) => !request.url().includes("/v1/"));
  const bytes = await Promise.all(files.map(async (request) => (await request.sizes()).responseBodySize));
  expect(bytes.reduce((sum, size) => sum + size)).toBeLessThan(100_000);
});

test("all automations are listed, and one is made, run, skipped, paused, edited and deleted", async () => {
  const many = Array.from({ length: 14 }, (_, n) => [
    `round_${n + 1}`,
    { at: `${n + 5}:15`, if: "soil < 5", do: { device: "lamp", set: "on" } },
  ]);
  const sunrise = {
    name: "Dimming",
    do: [
      { device: "lamp", set: { brightness: 10 }, over: "20m" },
      { device: "lamp", set: { brightness: 60 }, hold: "10m" },
    ],
  };
  const { signedIn, state } = await site({ automations: { ...Object.fromEntries(many), sunrise } });
  const { page, press, see, go, picture } = await signedIn();
  await page.getByRole("link", { name: "Automations" }).click();
  await see("Round 14");
  expect(await page.locator(".row").count()).toBe(15);
  await picture("automations");

  await page.getByRole("link", { name: "New" }).click();
  await page.getByLabel("At", { exact: true }).fill("11:00");
  await page.getByLabel("Sun").uncheck();
  await page.getByLabel("Device").selectOption("heater");
  await page.getByLabel("For how many minutes").fill("10");
  await page.getByLabel("Name").fill("Warm-up");
  await picture("new");
  await press("Create");
  await see(/Next: .*11:00/);
  await press("Run now");
  await soon(() => state("heater").on).toBe(true);
  await press("End this run");
  await soon(() => state("heater").on).toBe(false);
  await press("Edit");
  await page.getByLabel("At", { exact: true }).fill("12:45");
  await picture("edit");
  await press("Save");
  await see(/Next: .*12:45/);
  await press("Skip next");
  await see(/^Skips/);
  await press("Pause");
  await press("For 3 days");
  await see("Paused until");
  await press("Delete");
  await press("Yes");
  await see("Round 14");
  await soon(() => page.locator(".row").count()).toBe(15);

  await go("#/automations/round_1");
  await press("Run now");
  await see("soil < 5", page.locator(".row", { hasText: "skipped" }));
  await go("#/automations/sunrise");
  await press("Run now");
  await see("Step 1 of 2");
  await page.getByRole("img", { name: /to 60% in 30 minutes/ }).waitFor();
  await picture("profile");
});

test("a scroll that starts on a slider moves nothing, a drag sends one value, and so do arrow keys", async () => {
  const { signedIn, commands, state } = await site();
  const { page, go, swipe, see } = await signedIn();
  await go("#/devices/vent");
  const slider = page.getByRole("slider");
  await see("Nothing yet");
  for (const across of [0, 5, -20]) await swipe(slider, across, -120);
  expect(await page.evaluate(() => scrollY)).toBeGreaterThan(0);
  await page.waitForTimeout(400);
  expect([commands("vent"), await slider.inputValue()]).toEqual([[], "0"]);

  await swipe(slider, 80, 4);
  await soon(() => state("vent").position).toBeGreaterThan(70);
  const dragged = state("vent").position;
  await see(`${dragged}% open`);
  await slider.focus();
  await Promise.all(Array.from({ length: 5 }, () => page.keyboard.press("ArrowLeft")));
  await soon(() => commands("vent").map(({ set }) => set.position)).toEqual([dragged, dragged - 5]);
});

test("a double tap approves one request, removes no phone and asks once", async () => {
  const gate = { kind: "lock", name: "Yard Gate" };
  const { runtime, signedIn, set, state } = await site({ devices: { ...greenhouse.devices, gate } });
  const { approvals } = runtime.parts;
  const { pairings } = runtime.identities;
  for (const name of ["anna", "ben"]) pairings.redeem(pairings.offer(name, "viewer"));
  const { page, button, doubleTap, press, see, go, picture } = await signedIn();
  await doubleTap(button("Shed Door: Unlock"), 150);
  await see("Shed Door: unlock.");
  expect(approvals.pending()).toHaveLength(1);
  await set("gate", { locked: false }, operator("anna"));
  await see("1 more");
  await picture("approval");

  await doubleTap(button("Approve"), 250);
  await see("anna asks");
  expect([state("door").locked, state("gate").locked, approvals.pending().length]).toEqual([false, true, 1]);
  await press("Deny");

  await go("#/board");
  await doubleTap(button("Remove").first(), 200);
  await see("Remove anna?");
  await page.waitForTimeout(650);
  await doubleTap(button("Yes"), 250);
  await soon(() => page.getByText("anna", { exact: true }).count()).toBe(0);
  expect(
    pairings
      .all()
      .map(({ id }) => id)
      .sort(),
  ).toEqual(["phone:ben", "phone:mine"]);
  await page.getByLabel("Name of the phone").fill("spare phone");
  await press("Pair");
  await page.getByAltText("QR code").waitFor();
  await picture("board");
});

test("a slow network works; on a hung one the page says so, the stop arrives, and a late command is dropped", async () => {
  const { url, signedIn, commands, runtime } = await site();
  const wifi = await network(url);
  const { page, button, press, see, tile, picture } = await signedIn("mine", "owner", { base: wifi.url });
  wifi.delayMs = 400;
  await press("Grow Lamp: On");
  await tile("Grow Lamp").locator("strong", { hasText: "On" }).waitFor();

  Object.assign(wifi, { delayMs: 0, hangs: true });
  await press("Tube Heater: On");
  expect(await button("Tube Heater: On").getAttribute("aria-busy")).toBe("true");
  await press("STOP");
  await see(/Sending the stop|has not got through/);
  await see("The stop has not got through");
  await see("it will not be done later");
  await see("No connection");
  await picture("offline");
  wifi.recover();
  await see("The emergency stop is on.");
  await page.getByText("has not got through").waitFor({ state: "detached" });
  expect(runtime.parts.safety.emergencyStop.state().latched).toBe(true);
  // Not even refused by the stop: it never reached the gate.
  expect(commands("heater").filter(({ set }) => set.on)).toEqual([]);
});

test("over a real broker, only what a device has lately said is shown as so", async () => {
  const broker = await startMosquitto();
  onTestFinished(() => broker.stop());
  const peer = await connectPeer(broker.url);
  const wired = (id, rest = {}) => ({ state_topic: `${id}/state`, command_topic: `${id}/set`, ...rest });
  const devices = {
    freezer: { kind: "sensor", name: "Freezer", unit: "°C", mqtt: { state_topic: "freezer" } },
    leak: { kind: "binary_sensor", class: "moisture", name: "Under the sink", mqtt: { state_topic: "leak" } },
    relay: { kind: "switch", name: "Porch Relay", mqtt: { command_topic: "relay/set" } },
    blind: {
      kind: "cover",
      name: "Blind",
      mqtt: { command_topic: "blind/set", position_topic: "blind/at", set_position_topic: "blind/go" },
    },
    kettle: { kind: "switch", name: "Kettle", mqtt: wired("kettle", { availability_topic: "kettle/up" }) },
  };
  const { clock, skip } = runningClock();
  const { signedIn } = await site(
    { links: { house: { type: "mqtt", url: broker.url } }, devices },
    { clock },
  );
  const { page, tile, button, press, see, go, picture } = await signedIn("mine", "owner", {
    viewport: { width: 360, height: 700 },
  });
  await see("Live");
  await peer.publish("freezer", "-18.299999237060547");
  await peer.publish("leak", "ON");
  await peer.publish("kettle/up", "offline");
  await see(/^-18\.3\s°C$/, tile("Freezer"));
  await see("Under the sink: Wet", page.getByRole("region", { name: "Needs attention" }));
  expect(await tile("Under the sink").getAttribute("data-look")).toBe("alarm");
  const unavailable = tile("Kettle").getByText("Unavailable");
  expect(
    await unavailable.evaluate((word) => {
      const range = document.createRange();
      range.selectNodeContents(word);
      return [range.getClientRects().length, document.documentElement.scrollWidth];
    }),
  ).toEqual([1, 360]);
  expect(await button("Kettle: On").isDisabled()).toBe(true);

  await press("Porch Relay: On");
  await see("It gives no feedback", tile("Porch Relay"));
  expect(await page.locator(".tile [aria-pressed=true]").count()).toBe(0);
  await picture("doubts");
  await go("#/devices/blind");
  expect(await page.getByRole("slider").getAttribute("aria-valuetext")).toBe("not reported");
  await go("#/");
  await skip(16 * minuteMs);
  await see("Silent", tile("Freezer"));

  await peer.stop();
  await broker.kill();
  await see("Link down: house", page.locator("header"));
  await see("The link house is down", page.getByRole("region", { name: "Needs attention" }));
});

test("a chart breaks at silence, keeps every run and the frost, and is in the site's zone", async () => {
  const { clock, skip } = runningClock();
  const devices = {
    air: { kind: "sensor", name: "Orchard Air", unit: "°C", stale_after: "30m" },
    pump: { kind: "switch", name: "Well Pump" },
  };
  const { runtime, signedIn } = await site({ devices, location: { timezone: "Asia/Kolkata" } }, { clock });
  const { registry } = runtime.parts;
  // The simulated link would keep repeating its own value.
  const report = registry.report.bind(registry);
  registry.report = (id, ...rest) => id === "air" || report(id, ...rest);
  for (let step = 0; step < 29 * 72; step++) {
    const day = step / 72;
    const value = step === 20 * 72 + 9 ? -4 : Math.round(120 + 40 * Math.sin(2 * Math.PI * day)) / 10;
    if (day < 8 || day >= 13) report("air", { value }, "live");
    if (step % 72 === 30)
      await runtime.call({ tool: "set", input: { device: "pump", set: { on: true }, for: "2m" } });
    await skip(20 * minuteMs);
  }
  const { page, press, see, go, picture } = await signedIn("mine", "owner", {
    viewport: sizes.desktop,
    timezoneId: "America/Lima",
  });
  await page.evaluate(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    window.drawn = [];
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
      window.drawn.push(text);
      return fillText.call(this, text, ...rest);
    };
  });
  await go("#/history?d=air&d=pump");
  await press("Month");
  await see(/Low -4\s°C/);
  await see("On 29 times");
  await page.mouse.move(0, 0);
  /** The widths of the unbroken stretches of columns that hold a series' colour, and its lowest row. */
  const inked = (series) =>
    page.locator("canvas").evaluate((canvas, name) => {
      const hex = getComputedStyle(canvas).getPropertyValue(name).trim();
      const colour = [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
      const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const columns = Array(width).fill(" ");
      let lowest = 0;
      for (let at = 0; at < data.length; at += 4) {
        if (data[at + 3] < 100 || colour.some((part, index) => Math.abs(part - data[at + index]) > 24))
          continue;
        columns[(at / 4) % width] = "x";
        lowest = Math.floor(at / 4 / width) / height;
      }
      return { stretches: columns.join("").trim().split(/ {4,}/).length, lowest };
    }, `--series-${series}`);
  await soon(() => inked(1)).toMatchObject({ stretches: 29 });
  expect(await inked(0)).toMatchObject({ stretches: 2, lowest: expect.toSatisfy((share) => share > 0.65) });
  await picture("history");

  const [download] = await Promise.all([page.waitForEvent("download"), press("Download CSV")]);
  const csv = readFileSync(await download.path(), "utf8");
  expect(csv.match(/time,device/g)).toHaveLength(1);
  expect(csv).toMatch(/"air","value",.*"pump","on",true/s);

  await press("Hour");
  const siteTime = (ms) =>
    new Date(ms).toLocaleTimeString("en-GB", {
      timeZone: "Asia/Kolkata",
      hour: "numeric",
      minute: "2-digit",
    });
  const tickMs = Math.floor((clock.wallMs() - minuteMs) / (hourMs / 2)) * (hourMs / 2);
  await soon(() => page.evaluate(() => window.drawn)).toContain(siteTime(tickMs));
});

test("a reload keeps the open question in sight", async () => {
  const { signedIn } = await site();
  const { page, say, see, go, picture } = await signedIn();
  await page.getByRole("link", { name: "Ask" }).click();
  await say("open the roof vent every day at 11 am");
  const question = await page.locator(".reply").textContent();
  expect(question).toContain("?");
  await page.reload();
  await see(question);
  await say("yes");
  await picture("ask");
  await go("#/automations");
  await see(/Next: .*11:00/);
});

test("who asks is told of a denial or an expiry, and requests and the stop stay in sight when scrolled", async () => {
  const { clock, skip } = runningClock();
  const { runtime, signedIn } = await site({}, { clock });
  const [owner, helper] = await Promise.all([signedIn(), signedIn("helper", "operator")]);
  const isInSight = async (text) => {
    await owner.see(text);
    for (const top of [0, 9_999]) {
      await owner.page.evaluate((y) => scrollTo(0, y), top);
      const { y } = await owner.page.getByText(text).first().boundingBox();
      expect(y).toSatisfy((at) => at > 0 && at < sizes.phone.height);
    }
  };
  await helper.press("Shed Door: Unlock");
  await helper.see("Waiting for approval");
  await isInSight("helper asks");
  await owner.press("Deny");
  await helper.see("Turned down");
  await helper.page.reload();
  await helper.press("OK");

  await helper.press("Shed Door: Unlock");
  await helper.see("Waiting for approval");
  await skip(hourMs);
  await helper.see("has expired");
  await runtime.emergencyStop();
  await isInSight("The emergency stop is on.");
});

test("a link works once and replaces no sign-in unasked; a role sees only its controls; a removed phone hears no more", async () => {
  const markup = "<img src=x onerror=alert(1)>";
  const devices = { ...greenhouse.devices, fan: { ...greenhouse.devices.fan, name: markup } };
  const roles = { sitter: { can: ["read", "control", "stop"], devices: ["lamp"] } };
  const { runtime, link, signedIn, set } = await site({ devices, roles });
  const owner = await signedIn();
  const sitterLink = link("sitter", "sitter");
  await owner.go(new URL(sitterLink).hash);
  await owner.see("signed in as mine (owner)");
  await owner.press("Stay signed in");

  await owner.page.route("**/v1/me", (route) => route.abort(), { times: 1 });
  await owner.page.reload();
  await owner.tile("Grow Lamp").waitFor();

  const sitter = await open(sitterLink);
  await sitter.tile(markup).waitFor();
  expect(await sitter.page.locator("main img").count()).toBe(0);
  expect(
    await sitter.page.locator(".tile button").evaluateAll((all) => all.map((each) => each.ariaLabel)),
  ).toEqual(["Grow Lamp: On", "Grow Lamp: Off"]);
  const heard = [];
  await sitter.page.exposeFunction("heard", (text) => heard.push(text));
  await sitter.tile("Grow Lamp").evaluate((tile) =>
    new MutationObserver(() => window.heard(tile.textContent)).observe(tile, {
      subtree: true,
      attributes: true,
    }),
  );
  runtime.identities.pairings.remove("phone:sitter");
  await set("lamp", { on: true });
  await sitter.page.getByRole("heading", { name: "Sign in" }).waitFor();
  expect(heard).toEqual([]);
  await sitter.picture("sign-in");
  await sitter.go(new URL(sitterLink).hash);
  await sitter.see("has been used or has expired");

  await owner.go("#/board");
  await owner.press("Sign out");
  await owner.press("Yes");
  await owner.page.getByRole("heading", { name: "Sign in" }).waitFor();
  expect(runtime.identities.pairings.all()).toEqual([]);
});

test("a start at a terminal shows a link and a QR code that sign the owner in, and logs neither", async () => {
  const folder = scratchFolder({
    "bridle.yaml": JSON.stringify({ ...greenhouse, model: "none", http: { port: 0 } }),
  });
  const command = `exec ${process.execPath} ${resolve("dist/cli/main.js")} run 2> log`;
  const env = { ...process.env, XDG_STATE_HOME: folder };
  const terminal = spawn("script", ["-qec", command, "/dev/null"], { cwd: folder, env });
  onTestFinished(async () => {
    terminal.stdin.write("/quit\n");
    await once(terminal, "close");
  });
  let screen = "";
  terminal.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  const [link, code] = await vi.waitUntil(() => /http:\S+#pair=(\S+)\s/.exec(screen), 20_000);
  expect(screen).toContain("▄");
  const { go, see, page } = await open(link.trim());
  await page.locator("nav").waitFor();
  await go("#/board");
  await see("Role: owner");
  await soon(() => readFileSync(join(folder, "log"), "utf8")).toContain("listening");
  expect(readFileSync(join(folder, "log"), "utf8")).not.toContain(code);
});
