/** The dashboard in Chromium. Work is timed up to the change in the page, with no wait for a frame or a poll. */
import type { Browser } from "playwright-core";
import { ownerToken, type RunningBridle } from "../../firmware/running-bridle.js";
import { bayOf, recordedBayOf, spokenJobs } from "./features.js";
import type { Site } from "./site.js";
import type { Way } from "./ways.js";

/** Runs in the page, so it is source text: tsx would add helpers to a function. */
const helpers = `
  window.one = (selector) => document.querySelector(selector);
  window.until = (find) => new Promise((resolve) => {
    const look = () => { const found = find(); if (found) { watcher.disconnect(); resolve(found); } };
    const watcher = new MutationObserver(look);
    watcher.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    look();
  });
  window.tileOf = async (name) => {
    one("[type=search]").value = name;
    one("[type=search]").dispatchEvent(new Event("input"));
    await Promise.resolve();
    return until(() => [...document.querySelectorAll(".tile")].find((tile) => tile.querySelector("h3").textContent === name));
  };`;

export async function dashboard(site: Site, { url }: RunningBridle, browser: Browser): Promise<Way> {
  const page = await browser.newPage();
  await page.addInitScript(helpers);
  await page.goto(url);
  await page.locator("[name=token]").fill(ownerToken);
  await page.keyboard.press("Enter");
  await page.locator(".tile").first().waitFor();
  const inPage = (source: string) => page.evaluate<string>(`(async () => { ${source} })()`);
  const say = (text: string) =>
    inPage(`
      await until(() => !one(".chat [type=submit]").disabled);
      const shown = new Set(document.querySelectorAll(".reply"));
      one(".chat input").value = ${JSON.stringify(text)};
      one(".chat form").requestSubmit();
      const reply = () => one(".reply:last-child[aria-busy=false]");
      return until(() => !shown.has(reply()) && reply()?.textContent);`);
  return {
    jobs: {
      ...spokenJobs(site, say, "d"),
      set: (index) =>
        inPage(`
          const button = (await tileOf("Bay ${bayOf(site, index)} Lamp")).querySelector('[aria-pressed="false"]');
          button.click();
          await until(() => button.ariaPressed === "true");`),
      "history of a day": (index) =>
        inPage(`
          (await tileOf("Bay ${recordedBayOf(site, index)} Temperature")).querySelector("a").click();
          await until(() => one(".plot canvas") !== null);
          location.replace("#/");
          await until(() => one(".tile") !== null);`),
      async "open the page"() {
        await page.reload({ waitUntil: "commit" });
        await inPage(
          `await until(() => one(".tile") !== null && ![...document.querySelectorAll(".strip")].some((strip) => strip.textContent === "…"));`,
        );
      },
    },
    close: () => page.close(),
  };
}
