/** The dashboard in real Chromium. With BRIDLE_SCREENSHOTS=FOLDER it also keeps pictures. */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

const greenhouse = `${readFileSync("config/greenhouse.yaml", "utf8")}\nmodel: none\nhttp: { port: 0 }\nclock: { trusted: true }\n`;
const sizes = { phone: { width: 390, height: 844 }, desktop: { width: 1280, height: 800 } };
let browser: Browser;

beforeAll(async () => {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const quiet = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
  ];
  browser = await chromium.launch({ executablePath, args: quiet });
});
afterAll(() => browser?.close());

async function site(config = greenhouse) {
  const bridle = bridleIn(scratchFolder({ "bridle.yaml": config }));
  const running = await bridle.serve();
  const pairingLink = async (name, role) =>
    (await bridle.run("pair", name, "--role", role)).stdout.split("\n")[0];
  const open = async (link, options = {}) => {
    const context = await browser.newContext({ viewport: sizes.phone, ...options });
    onTestFinished(() => context.close());
    const page = await context.newPage();
    const [requests, errors] = [[], []];
    page
      .on("request", (request) => requests.push(request))
      .on("pageerror", (error) => errors.push(error.message));
    await page.goto(link);
    const tile = (name) => page.locator(".tile", { hasText: name });
    const press = (name) => page.getByRole("button", { name, exact: true }).click();
    const say = async (text) => {
      await page.locator("#text").fill(text);
      await page.keyboard.press("Enter");
      await page.locator(".reply").last().filter({ hasNotText: "…" }).waitFor();
    };
    const picture = (name) =>
      process.env.BRIDLE_SCREENSHOTS &&
      page.screenshot({ path: join(process.env.BRIDLE_SCREENSHOTS, `${name}.png`) });
    return { page, requests, errors, tile, press, say, picture };
  };
  return { bridle, running, pairingLink, open };
}

test("an owner runs, times, approves, schedules, inspects and stops, on a small page that asks no other host", async () => {
  const { running, pairingLink, open } = await site();
  const { page, requests, errors, tile, press, say, picture } = await open(
    await pairingLink("mine", "owner"),
    { viewport: sizes.desktop },
  );
  await say("run the irrigation pump for 3 minutes");
  await tile("Irrigation Pump")
    .getByText(/2:\d\d left, timed by Bridle/)
    .waitFor();
  await say("open the roof vent every day at 11 am");
  await say("yes");
  await page
    .locator("#automations")
    .getByText(/Next: /)
    .waitFor();
  await page.getByRole("slider", { name: "Grow Lamp: brightness" }).press("ArrowLeft");
  await tile("Grow Lamp").getByText("brightness 75%").waitFor();

  await press("Shed Door: Unlock");
  await page.getByRole("button", { name: "Approve" }).waitFor();
  await page.locator("#toast").waitFor({ state: "hidden" });
  await picture("desktop");
  await page.setViewportSize(sizes.phone);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.evaluate(() => scrollTo(0, 0));
  await picture("phone");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(sizes.phone.width);
  await press("Approve");
  await tile("Shed Door").getByText("Unlocked").waitFor();

  await tile("Tank Level").getByRole("button").click();
  await page.locator("dialog .chart").waitFor();
  await picture("history");
  await page.keyboard.press("Escape");
  await page
    .locator("#runs")
    .getByRole("button", { name: /run the irrigation pump/ })
    .click();
  await page.locator("dialog").getByText("set: confirmed").waitFor();
  await picture("waterfall");

  await page.locator("#dialog-stop").press("Enter");
  await page.locator("#attention").getByText("The emergency stop is on.").waitFor();
  await tile("Irrigation Pump").locator(".value", { hasText: "Off" }).waitFor();

  expect(errors).toEqual([]);
  expect(requests.map((request) => request.url()).filter((url) => !url.startsWith(running.url))).toEqual([]);
  const files = requests.filter((request) => !request.url().includes("/v1/"));
  const bytes = await Promise.all(files.map(async (request) => (await request.sizes()).responseBodySize));
  expect(bytes.reduce((sum, size) => sum + size)).toBeLessThan(100_000);

  running.child.kill("SIGKILL");
  await page.getByText("No connection").waitFor();
});

test("a house-sitter's link works once, shows names as text, offers the stop and no controls, and can be withdrawn", async () => {
  const markup = "<img src=x onerror=alert(1)>";
  const { pairingLink, open } = await site(greenhouse.replace("name: Air Fan", `name: "${markup}"`));
  const link = await pairingLink("sitter", "viewer");
  const { page, tile, say } = await open(link);
  await tile(markup).waitFor();
  await say(markup);
  expect(await page.locator("main img, .controls button, .controls input").count()).toBe(0);
  expect(await page.locator("#stop").isVisible()).toBe(true);

  await (await open(link)).page.getByText("has been used or has expired").waitFor();
  const owner = await open(await pairingLink("mine", "owner"));
  await owner.page.locator("#phone").fill("spare");
  await owner.press("Pair");
  await owner.page.getByAltText("QR code").waitFor();
  await owner.picture("pair");
  await owner.press("Close");
  await owner.page.locator("#board li", { hasText: "phone:sitter" }).getByRole("button").click();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
});
