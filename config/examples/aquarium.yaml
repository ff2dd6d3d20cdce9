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
  lamp: { kind: light, name: Canopy Lamp, features: [on, brightness] }
  water: { kind: sensor, class: temperature, name: Water Probe, unit: °C, min: 5, max: 40, stale_after: 2m }

callers:
  sitter: { role: viewer, token: "${SITTER_TOKEN}" }

automations:
  daylight:
    name: Daylight
    at: "10:00"
    grace: 4h
    do:
      - { name: Dawn, device: lamp, set: 80, over: 30m, hold: 7h }
      - { name: Dusk, device: lamp, set: 0, over: 30m }
  warmth:
    name: Warmth
    keep: { sensor: water, above: 24.5, raise: warmer }
  too_warm:
    name: Heat warning
    when: water > 28
    for: 10m
    do: { notify: "The aquarium is at {water} °C." }
  fertiliser:
    name: Fertiliser
    at: "09:30"
    days: [mon, wed, fri]
    do: { device: doser, set: on, amount: 5 ml }
  water_change:
    name: Water change reminder
    at: "11:00"
    every: 2w
    from: 2027-01-02
    do: { notify: Change a third of the water. }

alerts:
  webhook: { url: "https://ntfy.example.com/aquarium" }
