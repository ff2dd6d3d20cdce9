/** The site of the rules' simulation. The oracle knows these rules only as facts of its own, in oracle.ts. */
export const minuteMs = 60_000;
export const token = "the-token-of-the-sitter";

const on = (device: string) => ({ device, set: "on" });
const off = (device: string) => ({ device, set: "off" });

/** `fan` is discovered, and `lamp` gives no feedback. */
export const outputs = ["heater", "fan", "lamp", "horn", "doser", "element", "valve", "pump"];
export const readings = {
  air: [0, 0, 15, 35, 35],
  tank: [50, 50, 50, 5],
  soil: [20, 50],
  water: [40, 40, 70],
  leak: [0, 0, 1],
};

export const configured = {
  frost: { while: "air < 3", do: [on("heater"), { notify: "Frost." }], else: off("heater") },
  window: { between: ["00:30", "01:30"], do: on("lamp"), else: off("lamp") },
  up: { at: "00:20", do: on("horn") },
  down: { at: "01:40", do: off("horn") },
  dose: { when: "soil < 30", do: [on("doser"), { wait: "3m" }, off("doser")] },
  spill: { when: "leak > 0", do: off("fan") },
};
export const stored = { while: "air > 28", do: on("fan"), else: off("fan") };

export function siteConfig(without: Set<string>, sitterRole: string | undefined) {
  const sensor = { kind: "sensor", link: "radio", stale_after: "1d" };
  const relay = (safety = {}) => ({ kind: "switch", link: "radio", safety });
  const thermostat = { sensor: "water", heat: "element" };
  return {
    model: "none",
    location: { timezone: "UTC" },
    links: { radio: { type: "simulated" }, held: { type: "thermostat" } },
    callers: sitterRole ? { sitter: { role: sitterRole, token } } : {},
    devices: {
      ...Object.fromEntries(Object.keys(readings).map((id) => [id, sensor])),
      ...{
        heater: relay({ requires: "tank > 10" }),
        lamp: relay(),
        horn: relay(),
        doser: relay(),
        valve: relay(),
      },
      ...{ element: relay({ max_on: "40m" }), pump: relay({ requires: "valve is on" }) },
      vat: { kind: "climate", link: "held", max: 90, thermostat },
    },
    together: { follows: { pump: "valve" } },
    automations: Object.fromEntries(Object.entries(configured).filter(([id]) => !without.has(id))),
  };
}
