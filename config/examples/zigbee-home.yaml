# Whatever Zigbee2MQTT announces, by voice and from a phone. `bridle devices` gives the ids of your own devices.
name: home
location: { timezone: Europe/Amsterdam, latitude: 52.4, longitude: 4.9 }
http: { host: 0.0.0.0 }

links:
  zigbee:
    {
      type: mqtt,
      url: "mqtt://127.0.0.1:1883",
      username: bridle,
      password: "${MQTT_PASSWORD}",
      discovery: true,
    }

areas:
  snug: { floor: Ground Floor, aliases: [back room] }
  landing: { floor: Upstairs }
  cellar: { floor: Basement }

devices:
  light.0x00158d0001a2b3c4.light: { name: Corner Lamp, area: snug }
  light.0x00158d0001a2b3c7.light: { name: Landing Light, area: landing }
  switch.0x00158d0001a2b3c5.switch: { name: Towel Rail, area: landing, safety: { max_on: 2h } }
  switch.0x00158d0001a2b3c6.switch: { name: Freezer, safety: { essential: true } }
  switch.0x00158d0001a2b3c8.switch: { name: Dehumidifier, area: cellar }
  sensor.0x00158d0001a2b3c9.humidity: { name: Cellar Humidity, area: cellar, stale_after: 2h }
  binary_sensor.0x00158d0001a2b3ca.occupancy: { name: Landing Motion, area: landing }
  event.0x00158d0001a2b3cb.action: { name: Bathroom Button, area: landing }

automations:
  evening:
    name: Evening lamp
    between: [sunset - 15m, "23:00"]
    do: { device: light.0x00158d0001a2b3c4.light, set: on }
    else: { device: light.0x00158d0001a2b3c4.light, set: off }
  landing_on:
    name: Landing light on
    when: binary_sensor.0x00158d0001a2b3ca.occupancy
    between: [sunset, sunrise]
    do: { device: light.0x00158d0001a2b3c7.light, set: on }
  landing_off:
    name: Landing light off
    when: not binary_sensor.0x00158d0001a2b3ca.occupancy
    for: 3m
    do: { device: light.0x00158d0001a2b3c7.light, set: off }
  towels:
    name: Towel button
    when: event.0x00158d0001a2b3cb.action is single
    do: { device: switch.0x00158d0001a2b3c5.switch, set: on, for: 1h }
  damp:
    name: Dry cellar
    keep:
      {
        sensor: sensor.0x00158d0001a2b3c9.humidity,
        below: 65,
        deadband: 5,
        lower: switch.0x00158d0001a2b3c8.switch,
      }

voice: { area: snug, role: operator }

alerts:
  webhook: { url: "https://ntfy.example.com/home" }
