import { mkdirSync } from "node:fs";
import { TZDate } from "@date-fns/tz";
import { type ClockStatus, clockStatus, isoTime, systemClock, vouchFor } from "../core/clock.js";
import { BridleError } from "../core/errors.js";
import { timeZoneOf } from "../harness/telemetry-features.js";
import { clientFor } from "./client.js";
import { flagOption, readOptions } from "./options.js";
import { findTarget } from "./target.js";

export async function clockCommand(args: string[]): Promise<number> {
  const { values, positionals } = readOptions(args, { trust: flagOption, json: flagOption }, 2);
  const target = await findTarget(values.config);
  const config = await target.config();
  const timeZone = timeZoneOf(config);
  const givenMs = positionals.length > 0 ? parseTime(positionals.join(" "), timeZone) : undefined;
  const vouches = values.trust || givenMs !== undefined;
  let status: ClockStatus;
  if (target.instance) {
    const client = clientFor(target.instance);
    const now = givenMs === undefined ? undefined : isoTime(givenMs);
    status = await (vouches
      ? client.post<ClockStatus>("/v1/clock", { now })
      : client.get<ClockStatus>("/v1/clock"));
  } else {
    const clock = systemClock(config.clock, config.data);
    if (vouches) {
      mkdirSync(config.data, { recursive: true, mode: 0o700 });
      vouchFor(clock, givenMs ?? clock.wallMs());
    }
    status = clockStatus(clock);
  }
  const shown = new Date(status.now).toLocaleString("en-GB", {
    timeZone,
    dateStyle: "full",
    timeStyle: "long",
  });
  const advice = 'If that is right, run: bridle clock --trust. If not, run: bridle clock "YYYY-MM-DD HH:MM"';
  const words = status.trusted ? `It is ${shown}.` : `Nothing vouches that it is ${shown}. ${advice}`;
  console.log(values.json ? JSON.stringify(status) : words);
  return 0;
}

/** With no offset, it is the site's local time. */
function parseTime(text: string, timeZone: string | undefined): number {
  const [, date = "", time = "", offset] =
    /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?$/.exec(text.trim()) ?? [];
  const shown = new Date(`${date}T${time}Z`);
  if (Number.isNaN(shown.getTime()) || !shown.toISOString().startsWith(date)) {
    throw new BridleError(
      "bad_input",
      `expected a date and time such as "2027-03-14 09:30", not "${text.slice(0, 40)}"`,
    );
  }
  if (offset || !timeZone) return Date.parse(`${date}T${time}${offset ?? ""}`);
  const [year = 0, month = 1, day = 1, hour = 0, minute = 0, second = 0] = `${date} ${time}`
    .split(/\D/)
    .map(Number);
  return new TZDate(year, month - 1, day, hour, minute, second, timeZone).getTime();
}
