import { expect, test } from "vitest";
import { httpFeature } from "../../src/channels/http/feature.js";
import { minuteMs } from "../../src/core/duration.js";
import { startSite } from "./site.js";

process.env.TZ = "UTC";

async function served() {
  const site = await startSite({ http: { port: 0 } }, { serve: true });
  const { url } = site.runtime.feature(httpFeature);
  const get = (path: string, token = site.runtime.identities.ownerToken) =>
    fetch(url + path, { headers: { authorization: `Bearer ${token}` } });
  return { ...site, get };
}

test("gives every point, or equal steps that keep the extremes", async () => {
  const { sim, clock, get } = await served();
  for (let minute = 0; minute < 120; minute++) {
    sim.change("probe", { value: minute === 70 ? 99 : minute % 2 });
    await clock.advance(minuteMs);
  }
  const whole = await (await get("/v1/history/probe")).json();
  expect(whole).toMatchObject({ field: "value", unit: "°C", summary: { min: 0, max: 99 } });
  expect(whole.points).toHaveLength(120);
  expect(whole.points[1]).toEqual({ ts: "2027-01-01T00:01:00.000Z", value: 1 });
  const thinned = await (
    await get("/v1/history/probe?from=2027-01-01&to=2027-01-01T03:00+01:00&points=4")
  ).json();
  expect(thinned.points.map(({ max }) => max)).toEqual([1, 1, 99, 1]);
  expect(thinned.points[0].value).toBeCloseTo(0.5);
  expect((await (await get("/v1/history/probe?period=10m")).json()).points).toHaveLength(10);
});

test.each([
  ["/v1/history/prob", 404, 'did you mean "probe"'],
  ["/v1/history/probe?field=on", 400, "field"],
  ["/v1/history/probe?from=1/2/27", 400, "ISO 8601"],
  ["/v1/history/probe?from=2031-01-01", 400, "before now"],
  ["/v1/history/probe?period=soon", 400, "period"],
  ["/v1/history.csv?device=nothing", 404, "no device"],
])("%s is a %i", async (path, status, message) => {
  const response = await (await served()).get(path);
  expect(response.status).toBe(status);
  expect((await response.json()).error).toContain(message);
});

test("CSV keeps numbers as numbers, and text as text", async () => {
  const { sim, get } = await served();
  sim.change("probe", { value: -3.5 });
  for (const value of ["=1+1", " @SUM(A1)", 'a,"b"', "x;=2", "-cold"]) sim.change("note", { value });
  expect((await get("/v1/history.csv", "wrong")).status).toBe(401);
  const response = await get("/v1/history.csv?field=value");
  expect(response.headers.get("content-type")).toContain("text/csv");
  const at = "2027-01-01T00:00:00.000Z";
  expect((await response.text()).split("\r\n")).toEqual([
    "time,device,field,value,unit,min,max",
    `${at},"probe","value",-3.5,"°C",,`,
    ...[`"'=1+1"`, `"' @SUM(A1)"`, `"a,""b"""`, `"x;'=2"`, `"'-cold"`].map(
      (cell) => `${at},"note","value",${cell},,,`,
    ),
    "",
  ]);
});
