/** Real Chromium against a real Bridle. With BRIDLE_SCREENSHOTS=FOLDER it also keeps pictures. */
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { httpFeature } from "../../src/channels/http/feature.js";
import { createRuntime } from "../../src/index.js";

export const greenhouse = parse(readFileSync("config/greenhouse.yaml", "utf8"));
export const sizes = { phone: { width: 390, height: 844 }, desktop: { width: 1280, height: 800 } };
let browser: Browser;

beforeAll(async () => {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const quiet = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
  ];
  // Under a name, the page is no secure context, as on a phone on the LAN.
  const args = [...quiet, "--no-proxy-server", "--host-resolver-rules=MAP board.local 127.0.0.1"];
  browser = await chromium.launch({ executablePath, args });
});
afterAll(() => browser?.close());

/** A phone, with touch, unless `options` say otherwise. */
export async function open(link: string, options = {}) {
  const context = await browser.newContext({
    viewport: sizes.phone,
    hasTouch: true,
    locale: "en-GB",
    ...options,
  });
  const page = await context.newPage();
  page.setDefaultTimeout(20_000);
  const [requests, errors] = [[], []];
  page
    .on("request", (request) => requests.push(request))
    .on("pageerror", (error) => errors.push(error.message));
  onTestFinished(async () => {
    await context.close();
    expect(errors).toEqual([]);
  });
  await page.goto(link.replace("127.0.0.1", "board.local"));
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const middleOf = async (locator) => {
    await locator.click({ trial: true });
    const { x, y, width, height } = await locator.boundingBox();
    return [x + width / 2, y + height / 2];
  };
  const touches = await context.newCDPSession(page);
  let lastPress = { atMs: 0, at: [0, 0] };
  return {
    page,
    requests,
    button,
    tile: (name) => page.locator(".tile", { hasText: name }),
    see: (text, within = page) => within.getByText(text).first().waitFor(),
    go: (address) => page.evaluate((hash) => location.assign(hash), address),
    /** As a person would: two presses on one spot are not a double tap. */
    async press(name, within = page) {
      const at = await middleOf(button(name, within));
      if (Math.hypot(at[0] - lastPress.at[0], at[1] - lastPress.at[1]) < 50)
        await page.waitForTimeout(Math.max(lastPress.atMs + 650 - Date.now(), 0));
      await button(name, within).click();
      lastPress = { atMs: Date.now(), at };
    },
    async doubleTap(locator, gapMs) {
      const [x, y] = await middleOf(locator);
      // The taps carry their own times, which a busy machine cannot stretch.
      const firstMs = Date.now();
      for (const afterMs of [0, gapMs]) {
        await page.waitForTimeout(afterMs);
        const timestamp = (firstMs + afterMs) / 1_000;
        await touches.send("Input.dispatchTouchEvent", {
          type: "touchStart",
          touchPoints: [{ x, y }],
          timestamp,
        });
        await touches.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [], timestamp });
      }
    },
    /** From the middle of the element. */
    async swipe(locator, across, down) {
      const [x, y] = await middleOf(locator);
      const touch = (type, ...touchPoints) => touches.send("Input.dispatchTouchEvent", { type, touchPoints });
      await touch("touchStart", { x, y });
      for (let part = 1; part <= 6; part++)
        await touch("touchMove", { x: x + (across * part) / 6, y: y + (down * part) / 6 });
      await touch("touchEnd");
    },
    async say(text) {
      await page.getByRole("button", { name: "Send" }).click({ trial: true });
      await page.getByLabel("What would you like?").fill(text);
      await page.keyboard.press("Enter");
      await page.locator(".said", { hasText: text }).last().waitFor();
      await page.locator(".reply[aria-busy=true]").waitFor({ state: "detached" });
    },
    async picture(name) {
      const folder = process.env.BRIDLE_SCREENSHOTS;
      if (!folder) return;
      const before = page.viewportSize();
      for (const [size, viewport] of Object.entries(sizes)) {
        for (const colorScheme of ["dark", "light"] as const) {
          await page.setViewportSize(viewport);
          await page.emulateMedia({ colorScheme });
          await page.waitForTimeout(200);
          await page.screenshot({ path: join(folder, `${name}-${size}-${colorScheme}.png`) });
        }
      }
      await page.setViewportSize(before);
    },
  };
}

export async function site(config = {}, options = {}) {
  const runtime = await createRuntime({
    config: { ...greenhouse, model: "none", http: { port: 0 }, clock: { trusted: true }, ...config },
    storage: "memory",
    serve: true,
    ...options,
  });
  onTestFinished(() => runtime.stop());
  await runtime.start();
  const { url } = runtime.feature(httpFeature);
  const link = (name, role, base = url) => `${base}/#pair=${runtime.identities.pairings.offer(name, role)}`;
  return {
    runtime,
    url,
    link,
    state: (device) => runtime.parts.registry.state(device),
    commands: (device) => runtime.parts.safety.journal.recent(100, device).reverse(),
    set: (device, set, caller?) => runtime.call({ tool: "set", input: { device, set } }, { caller }),
    async signedIn(name = "mine", role = "owner", { base = url, ...rest } = {}) {
      const phone = await open(link(name, role, base), rest);
      await phone.page.locator("nav").waitFor();
      return phone;
    },
  };
}

/** Weak Wi-Fi in front of `url`. While it hangs, connections stay open and their bytes wait. */
export async function network(url: string) {
  const waiting: (() => void)[] = [];
  const sockets = [];
  const wifi = {
    url: "",
    delayMs: 0,
    hangs: false,
    recover() {
      wifi.hangs = false;
      for (const deliver of waiting.splice(0)) deliver();
    },
  };
  const pass = (deliver) => (wifi.hangs ? waiting.push(deliver) : setTimeout(deliver, wifi.delayMs));
  const server = createServer((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    sockets.push(near, far);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("error", () => {}).on("data", (bytes) => pass(() => to.write(bytes)));
      // What was sent before a close still arrives, well ahead of it.
      from.on("close", () => pass(() => setTimeout(() => to.end(), 300)));
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  wifi.url = `http://127.0.0.1:${server.address().port}`;
  return wifi;
}
