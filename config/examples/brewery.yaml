# A Modbus relay board and probes, a fermenter held at a temperature, and telemetry to a cloud broker.
name: brewery

links:
  panel: { type: modbus, path: /dev/ttyUSB0, baud: 9600 }
  held: { type: thermostat }

devices:
  fermenter:
    kind: climate
    name: Fermenter
    link: held
    min: 0
    max: 30
    thermostat: { sensor: beer, heat: belt, cool: glycol, deadband: 0.3, rest: 5m }
  beer:
    {
      kind: sensor,
      name: Beer Probe,
      unit: °C,
      min: -5,
      max: 50,
      link: panel,
      modbus: { unit: 2, input: 0, scale: 0.1 },
    }
  belt: { kind: switch, class: heater, name: Warming Belt, link: panel, modbus: { unit: 1, coil: 0 } }
  glycol: { kind: switch, name: Glycol Cooler, link: panel, modbus: { unit: 1, coil: 1 } }
  element:
    kind: switch
    class: heater
    name: Kettle Element
    link: panel
    modbus: { unit: 1, coil: 2 }
    safety: { max_on: 2h, requires: ["kettle > 15"], approval: "for > 90m" }
  kettle:
    { kind: sensor, class: level, name: Kettle Volume, unit: l, link: panel, modbus: { unit: 3, input: 0 } }

uplink: { url: "mqtts://broker.example.com", username: brewery, password: "${UPLINK_PASSWORD}" }

alerts:
  webhook: { url: "https://ntfy.example.com/brewery" }
