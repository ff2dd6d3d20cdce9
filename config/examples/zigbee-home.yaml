# Whatever Zigbee2MQTT announces, by voice and from a phone. `bridle devices` gives the ids of your own devices.
name: home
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

devices:
  light.0x00158d0001a2b3c4.light: { name: Corner Lamp, area: snug }
  switch.0x00158d0001a2b3c5.switch: { name: Towel Rail, area: landing, safety: { max_on: 2h } }
  switch.0x00158d0001a2b3c6.switch: { name: Freezer, safety: { essential: true } }

voice: { area: snug, role: operator }
