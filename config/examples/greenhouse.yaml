# A Pi with a relay board and a probe on its own pins, and a soil sensor on RS-485.
name: greenhouse
location: { latitude: 52.2, longitude: 0.1 }

links:
  pi: { type: board }
  rs485: { type: modbus, path: /dev/ttyUSB0, baud: 9600 }

devices:
  pump:
    kind: switch
    class: pump
    name: Butt Pump
    purpose: waters the tomatoes and the peppers
    flow: 6 l/min
    link: pi
    board: { pin: 17, active_low: true }
    safety: { max_on: 10m, max_per_day: 40m, requires: [float] }
  heater:
    kind: switch
    class: heater
    name: Tube Heater
    link: pi
    board: { pin: 22, active_low: true }
    safety: { max_on: 8h, requires: ["air < 25"] }
  float: { kind: binary_sensor, name: Butt Float, link: pi, board: { pin: 23, active_low: true } }
  button: { kind: binary_sensor, name: Stop Button, link: pi, board: { pin: 27, active_low: true } }
  air:
    kind: sensor
    class: temperature
    name: Air Probe
    unit: °C
    min: -25
    max: 60
    link: pi
    board: { onewire: 28-0316a2794aff }
  soil:
    kind: sensor
    class: moisture
    name: Soil Probe
    unit: "%"
    link: rs485
    modbus: { unit: 1, holding: 0, scale: 0.1 }

stop: { when: button }

automations:
  watering:
    at: sunrise + 30m
    if: soil < 40
    do: { device: pump, set: on, amount: 12 l }
  frost:
    while: air < 3
    hysteresis: 2
    do: { device: heater, set: on }
    else: { device: heater, set: off }
