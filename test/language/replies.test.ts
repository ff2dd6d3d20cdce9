import { describe, expect, test } from "vitest";
import { farm, inn, languageOf, teahouse } from "./sites.js";

function told(site, locale, ...results) {
  const outcomes = results.map((result) => ({
    call: { tool: "set", input: {} },
    result: { summary: "", at: "", status: "confirmed", set: { on: true }, ...result },
  }));
  return languageOf(site).reply(outcomes, locale);
}

describe("a command's reply claims no more than its status", () => {
  const reason = "The trough is too low.";
  test.each([
    [{}, "Turned on Milk Pump."],
    [{ hold: { forMs: 90_000, timer: "host" } }, "Turned on Milk Pump for 1 minute 30 seconds."],
    [
      { hold: { forMs: 600_000, timer: "host", limit: "max_on" } },
      "Turned on Milk Pump. The safety limit ends it after 10 minutes.",
    ],
    [{ set: { on: false }, restoreAfterMs: 60_000 }, "Turned off Milk Pump for 1 minute."],
    [{ status: "sent" }, "Sent the command to turn on Milk Pump, with no confirmation yet."],
    [{ status: "failed", reason }, `Could not turn on Milk Pump. ${reason}`],
    [{ status: "refused", reason }, `I did not turn on Milk Pump. ${reason}`],
    [{ status: "needs_approval", reason }, reason],
    [
      { status: "unknown", set: { on: false }, retrying: true },
      "I tried to turn off Milk Pump, but cannot tell whether it worked. I will keep trying.",
    ],
  ])("%j", (result, expected) => {
    expect(told(farm, "en", { device: "milk", ...result })).toBe(expected);
  });

  test("devices that fared alike share a sentence", () => {
    const reply = told(
      farm,
      "en",
      { device: "milk" },
      { device: "churn", status: "failed" },
      { device: "bore" },
    );
    expect(reply).toBe("Turned on Milk Pump and Borehole Pump. Could not turn on Buttermaker.");
  });

  test("levels carry their units", () => {
    expect(told(inn, "en", { device: "stat", set: { target_temperature: 21.5 } })).toBe(
      "Set Snug Thermostat to 21.5 °C.",
    );
    expect(told(teahouse, "zh", { device: "paper", set: { on: true, brightness: 30 } })).toBe(
      "已把纸灯设为亮度30%。",
    );
    expect(told(teahouse, "zh", { device: "pump", status: "refused", code: "stopped" })).toBe(
      "没有打开鱼池水泵。急停尚未解除。",
    );
  });
});

async function answer(site, utterance: string, doubts = {}) {
  const language = languageOf(site);
  const [call] = (await language.match(utterance, {})).calls;
  const readings = call.input.devices.flatMap((device) =>
    Object.entries(site.state(device))
      .filter(([field]) => field === (call.input.field ?? field))
      .map(([field, value]) => ({
        device,
        field,
        value,
        unit: site.device(device).fields[field].unit,
        ...doubts[device],
      })),
  );
  return language.reply(
    [{ call, result: { status: "ok", summary: "", at: "", readings } }],
    language.localeOf(utterance),
  );
}

describe("a question gets the form of answer that it asks for", () => {
  test.each([
    [farm, "is the milk pump running?", "No, Milk Pump is off."],
    [farm, "is the south vent open", "Yes, South Vent is 50% open."],
    [farm, "is the milk pump on or off", "Milk Pump is off."],
    [farm, "which pumps are on", "Borehole Pump is on."],
    [farm, "how many valves are closed in the polytunnel", "1: Bay 1 Valve."],
    [farm, "are all the vents shut", "No, South Vent is 50% open."],
    [farm, "is anything on in the smithy", "No, Grinder Damper is closed. Anvil Light is off."],
    [farm, "how cold is the vat", "Vat Temperature is 3.8 °C."],
    [farm, "how full's the trough", "Trough Level is 44%."],
    [inn, "how warm is the snug", "Snug Thermostat is on, set to 20 °C and at 18.5 °C."],
    [inn, "what's the sconce's brightness", "Brass Sconce is at 60% brightness."],
    [teahouse, "仓库门锁了吗", "是的，仓库门：已上锁。"],
    [teahouse, "有几个灯开着", "有1个：纸灯。"],
    [teahouse, "灯是不是都关着", "不是，纸灯：开着。"],
  ])("%#", async (site, utterance, expected) => {
    expect(await answer(site, utterance)).toBe(expected);
  });

  test("doubt is told, and a device that cannot be read gets no verdict", async () => {
    expect(await answer(farm, "how cold is the vat", { vat: { doubt: "stale" } })).toContain(
      "may be out of date",
    );
    expect(await answer(farm, "is the milk pump on", { milk: { assumed: true } })).toContain(
      "what it was last told",
    );
    expect(await answer(farm, "is the milk pump on", { milk: { doubt: "unavailable" } })).toMatch(
      /^Milk Pump is unavailable/,
    );
    expect(await answer(farm, "are all the vents closed", { south: { doubt: "unavailable" } })).toMatch(
      /^North Vent is closed\. South Vent is unavailable/,
    );
  });
});
