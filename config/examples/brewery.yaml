# A Modbus relay board and probes: a mash tun under PID, a fermenter that follows a profile, and telemetry to a cloud broker.
name: brewery

links:
  panel: { type: modbus, path: /dev/ttyUSB0, baud: 9600 }
  held: { type: thermostat }

devices:
  mash:
    kind: climate
    name: Mash Tun
    link: held
    min: 20
    max: 80
    thermostat: { sensor: wort, heat: element, method: pid }
  fermenter:
    kind: climate
    name: Fermenter
    link: held
    min: 0
    max: 30
    thermostat: { sensor: beer, heat: belt, cool: glycol, deadband: 0.3, rest: 5m }
  element:
    kind: switch
    class: heater
    name: Tun Element
    link: panel
    modbus: { unit: 1, coil: 2 }
    safety: { max_on: 2h, requires: ["volume > 15"] }
  belt: { kind: switch, class: heater, name: Warming Belt, link: panel, modbus: { unit: 1, coil: 0 } }
  glycol: { kind: switch, name: Glycol Cooler, link: panel, modbus: { unit: 1, coil: 1 } }
  beer: { kind: sensor, name: Beer Probe, unit: °C, link: panel, modbus: { unit: 2, input: 0, scale: 0.1 } }
  wort: { kind: sensor, name: Wort Probe, unit: °C, link: panel, modbus: { unit: 2, input: 1, scale: 0.1 } }
  volume:
    { kind: sensor, class: level, name: Tun Volume, unit: l, link: panel, modbus: { unit: 3, input: 0 } }

automations:
  step_mash:
    name: Step mash
    phrase: start the mash
    do:
      - { name: Protein rest, device: mash, set: 52, reach: true, timeout: 2h, hold: 15m }
      - { name: Conversion, device: mash, set: 66, reach: true, timeout: 1h, hold: 60m }
      - { name: Mash out, device: mash, set: 76, reach: true, timeout: 1h, hold: 10m }
      - { device: mash, set: off }
      - { notify: The mash is done. Start the sparge. }
  lager:
    name: Lager
    phrase: the yeast is in
    do:
      - { name: Primary, device: fermenter, set: 11, hold: 10d }
      - { name: Diacetyl rest, device: fermenter, set: 17, over: 1d, hold: 2d }
      - { name: Lagering, device: fermenter, set: 2, rate: 3 per day, hold: 10d }
      - { notify: The lager is ready to keg. }

uplink: { url: "mqtts://broker.example.com", username: brewery, password: "${UPLINK_PASSWORD}" }

alerts:
  webhook: { url: "https://ntfy.example.com/brewery" }
