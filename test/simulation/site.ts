/** The simulated site. The oracle and the config are both written from these facts, and share no code. */
export const secondMs = 1_000;

export interface Output {
  kind: string;
  /** `radio` only publishes and reports, as MQTT does. `wire` acknowledges, drops duplicates and holds time. */
  link: "radio" | "wire";
  on: object;
  off?: object;
  /** Whether a stop and a reboot send it off. */
  safeOff?: boolean;
  essential?: boolean;
  ownerOnly?: boolean;
  /** Which move needs a person's yes. */
  approve?: "on" | "off";
  maxOnMs?: number;
  maxPerDayMs?: number;
  minOffMs?: number;
}

const switched = { kind: "switch", on: { on: true }, off: { on: false } };

export const outputs: Record<string, Output> = {
  pump: { ...switched, link: "radio", safeOff: true, maxOnMs: 30 * secondMs },
  valve: { kind: "valve", link: "wire", on: { position: 100 }, off: { position: 0 }, safeOff: true },
  doser: {
    ...{ ...switched, link: "wire", safeOff: true, ownerOnly: true },
    ...{ maxOnMs: 8 * secondMs, maxPerDayMs: 15 * secondMs },
  },
  chiller: { ...switched, link: "wire", safeOff: true, minOffMs: 10 * secondMs },
  lamp: { ...switched, kind: "light", link: "radio" },
  aerator: { ...switched, link: "radio", essential: true, approve: "off" },
  door: { kind: "lock", link: "wire", on: { locked: false }, off: { locked: true }, approve: "on" },
  feeder: { kind: "button", link: "wire", on: { press: true } },
};

export const tank = { lowest: 10, staleMs: 45 * secondMs };
export const approvalExpiryMs = 20 * secondMs;

const text = (durationMs?: number) => durationMs && `${durationMs}ms`;
const ownPolicy = {
  pump: { requires: [`tank > ${tank.lowest}`, "valve is open"] },
  chiller: { on_boot: "last" },
};

export const siteConfig = {
  model: "none",
  links: { radio: { type: "simulated" }, wire: { type: "simulated" } },
  approvals: { expire_after: text(approvalExpiryMs) },
  devices: {
    tank: { kind: "sensor", link: "radio", min: 0, max: 100, stale_after: text(tank.staleMs) },
    ...Object.fromEntries(
      Object.entries(outputs).map(([id, output]) => [
        id,
        {
          kind: output.kind,
          link: output.link,
          safety: {
            essential: output.essential,
            roles: output.ownerOnly && ["owner"],
            max_on: text(output.maxOnMs),
            max_per_day: text(output.maxPerDayMs),
            min_off: text(output.minOffMs),
            ...ownPolicy[id],
          },
        },
      ]),
    ),
  },
};

export function meansOn(device: string, values: object): boolean {
  return Object.entries(outputs[device].on).every(([field, value]) => values[field] === value);
}
