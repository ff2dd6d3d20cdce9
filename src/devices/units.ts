/** Units that measure the same thing, and what a working sensor can really read. */
import type { Device } from "./device.js";

/** Each unit as a multiple of its quantity's first. Spelling is as in Home Assistant. */
const quantities: Record<string, number>[] = [
  { m: 1, mm: 1e-3, cm: 1e-2, km: 1e3, in: 0.0254, ft: 0.3048, yd: 0.9144, mi: 1_609.344 },
  {
    Pa: 1,
    hPa: 100,
    kPa: 1e3,
    mbar: 100,
    cbar: 1e3,
    bar: 1e5,
    psi: 6_894.757,
    inHg: 3_386.389,
    mmHg: 133.3224,
  },
  { l: 1, L: 1, ml: 1e-3, mL: 1e-3, "m³": 1e3, gal: 3.785411784 },
  { g: 1, mg: 1e-3, kg: 1e3, oz: 28.349523125, lb: 453.59237 },
  { "m/s": 1, "km/h": 1 / 3.6, mph: 0.44704, kn: 1_852 / 3_600 },
  { W: 1, mW: 1e-3, kW: 1e3 },
  { Wh: 1, kWh: 1e3, MWh: 1e6 },
  { V: 1, mV: 1e-3 },
  { A: 1, mA: 1e-3 },
  { ppm: 1, ppb: 1e-3 },
  { "µS/cm": 1, "mS/cm": 1e3 },
];

/** The size of a degree in kelvin, and what the scale reads when water freezes. */
const temperatureScales = {
  "°C": { size: 1, zero: 0 },
  "°F": { size: 5 / 9, zero: 32 },
  K: { size: 1, zero: 273.15 },
};

/** Reads `C`, `ºF`, `℃`, `degC` and `fahrenheit` alike. */
export function temperatureUnit(unit = ""): keyof typeof temperatureScales | undefined {
  const bare = unit.normalize("NFKC").replace(/^\s*([°o*˚]|deg(rees?)?)?\s*/i, "");
  if (/^(c|celsius|centigrade)$/i.test(bare)) return "°C";
  if (/^(f|fahrenheit)$/i.test(bare)) return "°F";
  return /^(K|[Kk]elvin)$/.test(bare) ? "K" : undefined;
}

/**
 * Undefined if the two measure different things. A missing unit is taken to be the other one.
 * With `difference`, the value is a step or a deadband, so 1 °C is 1.8 °F and not 33.8.
 */
export function convert(
  value: number,
  from: string | undefined,
  to: string | undefined,
  { difference = false } = {},
): number | undefined {
  if (!from || !to || from === to) return value;
  const rounded = (exact: number) => Number(exact.toPrecision(12));
  const [source, target] = [from, to].map((unit) => {
    const scale = temperatureUnit(unit);
    return scale && temperatureScales[scale];
  });
  if (source && target) {
    const ratio = source.size / target.size;
    return rounded(difference ? value * ratio : (value - source.zero) * ratio + target.zero);
  }
  const sizes = quantities.find((units) => Object.hasOwn(units, from) && Object.hasOwn(units, to));
  return sizes && rounded((value * Number(sizes[from])) / Number(sizes[to]));
}

interface Range {
  unit?: string;
  min?: number;
  max?: number;
}

/** Leaves out what failed probes send, such as -127 °C and 655.35, and nothing that a freezer or an oven reaches. */
const temperatures = { unit: "°C", min: -100, max: 600 };
/** A saturated probe reads a little over. */
const share = { unit: "%", min: 0, max: 105 };
const neverNegative = { min: 0 };

const rangesByClass = new Map<string | undefined, Range>(
  Object.entries({
    temperature: temperatures,
    humidity: share,
    moisture: share,
    battery: share,
    ph: { min: 0, max: 14 },
    atmospheric_pressure: { unit: "hPa", min: 300, max: 1_200 },
    carbon_dioxide: { unit: "ppm", min: 1, max: 1e6 },
    carbon_monoxide: neverNegative,
    conductivity: neverNegative,
    distance: neverNegative,
    illuminance: neverNegative,
    pm1: neverNegative,
    pm10: neverNegative,
    pm25: neverNegative,
    precipitation: neverNegative,
    wind_speed: neverNegative,
  }),
);

/** What a measurement can be, in its own unit: the owner's `min` and `max`, or else what its class allows. */
export function possibleRange(device: Device, name: string): Omit<Range, "unit"> {
  const { unit, min, max } = device.fields[name] ?? {};
  const sort = name === "value" ? device.class : name.replace(/^current_/, "");
  const byUnit = temperatureUnit(unit)?.startsWith("°") ? "temperature" : unit?.toLowerCase();
  const usual = rangesByClass.get(sort) ?? rangesByClass.get(byUnit);
  // With no unit, a soil probe may well give raw counts.
  if (!usual || (usual === share && !unit)) return { min, max };
  const [low, high] = [usual.min, usual.max].map((end) =>
    end === undefined ? undefined : convert(end, usual.unit, unit),
  );
  // An owner's limit beyond the usual range says that this is no usual sensor.
  const isUnusual = (min ?? Number.NaN) >= Number(high) || (max ?? Number.NaN) <= Number(low);
  return isUnusual ? { min, max } : { min: min ?? low, max: max ?? high };
}
