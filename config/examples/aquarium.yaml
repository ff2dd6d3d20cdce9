# A board that runs the Bridle library, and so times each dose itself. The ids are those of its sketch.
name: aquarium

links:
  stand: { type: serial, path: /dev/serial/by-id/usb-Arduino* }

devices:
  filter:
    kind: switch
    class: pump
    name: Canister Filter
    safety: { essential: true, on_boot: on }
  doser:
    kind: switch
    class: pump
    name: Fertiliser Doser
    flow: 50 ml/min
    safety: { max_on: 30s, max_per_day: 1m, requires: [filter] }
  warmer:
    kind: switch
    class: heater
    name: Inline Warmer
    safety: { requires: ["filter and water < 28"] }
  lamp: { kind: light, name: Canopy Lamp }
  water: { kind: sensor, class: temperature, name: Water Probe, unit: °C, min: 5, max: 40, stale_after: 2m }

callers:
  sitter: { role: viewer, token: "${SITTER_TOKEN}" }

automations:
  daylight:
    between: ["10:00", "18:00"]
    do: { device: lamp, set: on }
    else: { device: lamp, set: off }
  warmth:
    while: water < 24.5
    hysteresis: 0.5
    do: { device: warmer, set: on }
    else: { device: warmer, set: off }
  fertiliser:
    at: "09:30"
    days: [mon, wed, fri]
    do: { device: doser, set: on, amount: 5 ml }
