# The simulated greenhouse that Bridle runs when it is given no config.
name: greenhouse

links:
  bench: { type: sim }

devices:
  pump:
    kind: switch
    class: pump
    name: Irrigation Pump
    aliases: [water pump]
    purpose: waters the tomatoes
    area: greenhouse
    safety: { max_on: 10m, max_per_day: 1h, requires: ["tank > 10"] }
  vent:
    kind: cover
    class: window
    name: Roof Vent
    area: greenhouse
  fan:
    kind: fan
    name: Air Fan
    area: greenhouse
    features: [on, speed]
    sim: { state: { speed: 50 } }
  heater:
    kind: switch
    class: heater
    name: Tube Heater
    area: greenhouse
    safety: { max_on: 4h, requires: ["temperature < 30"] }
  lamp:
    kind: light
    name: Grow Lamp
    area: greenhouse
    features: [on, brightness]
    sim: { state: { brightness: 80 } }
  door:
    kind: lock
    name: Shed Door
    area: shed
  soil:
    kind: sensor
    class: moisture
    name: Soil Probe
    area: greenhouse
    unit: "%"
    min: 0
    max: 100
    sim:
      state: { value: 34 }
      drift: [{ per_minute: -0.02 }, { while: pump, per_minute: 9 }]
  tank:
    kind: sensor
    class: level
    name: Tank Level
    area: shed
    unit: "%"
    min: 0
    max: 100
    sim:
      state: { value: 80 }
      drift: [{ while: pump, per_minute: -6 }]
  temperature:
    kind: sensor
    class: temperature
    name: Greenhouse Temperature
    area: greenhouse
    unit: °C
    min: -20
    max: 60
    sim:
      state: { value: 22 }
      drift: [{ while: heater, per_minute: 0.3 }, { while: vent, per_minute: -0.02 }]
