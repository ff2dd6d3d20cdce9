# A polytunnel: a Pi with a relay board and a probe on its own pins, and soil probes and a vent motor on RS-485.
name: greenhouse
location: { timezone: Europe/London, latitude: 52.2, longitude: 0.1 }

links:
  pi: { type: board }
  rs485: { type: modbus, path: /dev/ttyUSB0, baud: 9600 }

devices:
  pump:
    kind: switch
    class: pump
    name: Butt Pump
    link: pi
    board: { pin: 17, active_low: true }
    safety: { max_on: 45m, max_per_day: 90m, requires: [float, "tomatoes or peppers"] }
  tomatoes:
    kind: valve
    name: Tomato Bed
    flow: 4 l/min
    link: pi
    board: { pin: 5, active_low: true }
    safety: { max_on: 20m }
  peppers:
    kind: valve
    name: Pepper Bed
    flow: 3 l/min
    link: pi
    board: { pin: 6, active_low: true }
    safety: { max_on: 20m }
  heater:
    kind: switch
    class: heater
    name: Tube Heater
    link: pi
    board: { pin: 22, active_low: true }
    safety: { max_on: 16h, requires: ["air < 25"] }
  vent:
    kind: cover
    class: window
    name: Roof Vent
    link: rs485
    modbus: { unit: 3, holding: 0 }
  float: { kind: binary_sensor, name: Butt Float, link: pi, board: { pin: 23, active_low: true } }
  button: { kind: binary_sensor, name: Stop Button, link: pi, board: { pin: 27, active_low: true } }
  air:
    kind: sensor
    class: temperature
    name: Air Probe
    unit: °C
    link: pi
    board: { onewire: 28-0316a2794aff }
  tomato_soil:
    kind: sensor
    class: moisture
    name: Tomato Soil
    unit: "%"
    link: rs485
    modbus: { unit: 1, holding: 0, scale: 0.1 }
  pepper_soil:
    kind: sensor
    class: moisture
    name: Pepper Soil
    unit: "%"
    link: rs485
    modbus: { unit: 2, holding: 0, scale: 0.1 }

stop: { when: button }

together:
  one_at_a_time: [tomatoes, peppers]
  follows: { pump: [tomatoes, peppers] }

automations:
  watering:
    name: Morning watering
    finish_by: "07:00"
    dates: apr-oct
    do:
      zones:
        - { device: tomatoes, amount: 40 l, if: tomato_soil < 40 }
        - { device: peppers, amount: 18 l, if: pepper_soil < 35 }
      cycle: 5m
      soak: 10m
      adjust: { apr: 60, jul-aug: 130, oct: 50 }
  frost:
    name: Frost guard
    keep: { sensor: air, above: 4, raise: heater, deadband: 2 }
  airing:
    name: Airing
    keep: { sensor: air, lower: vent, method: proportional, across: [20, 30] }
  feed:
    name: Feeding reminder
    at: "18:00"
    days: sat
    dates: may-sep
    do: { notify: Feed the tomatoes. }

alerts:
  webhook: { url: "https://ntfy.example.com/greenhouse" }
