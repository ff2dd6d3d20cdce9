"""A real Home Assistant whose devices are a suite's home. home-assistant.ts starts it, and loads and reads the home.

Each device obeys at once, and keeps its state in the suite's own fields. A colour that is set is a hue and a saturation.
"""

import asyncio

import voluptuous as vol
from homeassistant.components import (
    binary_sensor, climate, cover, fan, light, lock, media_player, sensor, switch, vacuum, valve, websocket_api,
)
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.helpers import area_registry, device_registry, entity_registry, floor_registry
from homeassistant.util import unit_system
from launch import serve
from satellite import add_satellite

devices = {}
satellites = {}
commands = []


def field(name, convert=lambda value: value):
    return property(lambda self: convert(self.fields[name]) if name in self.fields else None)


def sets(changes):
    async def service(self, *args, **given):
        commands.append(self.name)
        self.fields.update(changes(self, *args, **given) if callable(changes) else changes)
        self.async_write_ha_state()

    return service


class Device:
    _attr_should_poll = False
    always = 0
    features = {}

    def __init__(self, unique_id, spec):
        self.fields = spec["sim"]["state"]
        self.can = spec.get("features", [])
        self.spec = spec
        self._attr_unique_id = unique_id
        self._attr_name = spec["name"]
        self._attr_device_class = spec.get("class")
        if self.always or self.features:
            self._attr_supported_features = self.always
            for name, bits in self.features.items():
                self._attr_supported_features |= bits if name in self.can else 0


class Switched(Device):
    is_on = field("on")
    async_turn_on = sets({"on": True})
    async_turn_off = sets({"on": False})


class Switch(Switched, switch.SwitchEntity):
    pass


class BinarySensor(Device, binary_sensor.BinarySensorEntity):
    is_on = field("on")


class Sensor(Device, sensor.SensorEntity):
    native_value = field("value")
    native_unit_of_measurement = property(lambda self: self.spec.get("unit"))


class Light(Switched, light.LightEntity):
    brightness = field("brightness", lambda percent: round(percent * 2.55))
    hs_color = field("color", lambda colour: colour if isinstance(colour, list) else None)
    color_temp_kelvin = field("color_temp")
    _attr_min_color_temp_kelvin = 1000
    _attr_max_color_temp_kelvin = 10000

    def __init__(self, *args):
        super().__init__(*args)
        modes = [mode for name, mode in [("color_temp", "color_temp"), ("color", "hs")] if name in self.can]
        modes = [light.ColorMode(mode) for mode in modes or ["brightness" if "brightness" in self.can else "onoff"]]
        self._attr_supported_color_modes = set(modes)
        self._attr_color_mode = modes[0]

    @sets
    def async_turn_on(self, brightness=None, hs_color=None, color_temp_kelvin=None, **_):
        given = {"brightness": brightness and round(brightness / 2.55), "color": hs_color and list(hs_color), "color_temp": color_temp_kelvin}
        return {"on": True, **{name: value for name, value in given.items() if value}}


class Fan(Switched, fan.FanEntity):
    always = fan.FanEntityFeature.TURN_ON | fan.FanEntityFeature.TURN_OFF
    features = {"speed": fan.FanEntityFeature.SET_SPEED}
    percentage = field("speed")
    async_set_percentage = sets(lambda _, percentage: {"on": True, "speed": percentage} if percentage else {"on": False})
    async_turn_on = sets(lambda _, percentage=None, *rest, **more: {"on": True, **({"speed": percentage} if percentage else {})})


class Opening(Device):
    is_closed = field("position", lambda position: position == 0)
    position = property(lambda self: None if self.spec.get("open_close_only") else self.fields.get("position"))
    open = sets({"position": 100})
    close = sets({"position": 0})
    move = sets(lambda _, position: {"position": position})

    def __init__(self, *args):
        super().__init__(*args)
        self._attr_reports_position = not self.spec.get("open_close_only")
        self._attr_supported_features = self.flags(7 if self._attr_reports_position else 3)


class Cover(Opening, cover.CoverEntity):
    flags = cover.CoverEntityFeature
    current_cover_position = Opening.position
    async_open_cover, async_close_cover, async_set_cover_position = Opening.open, Opening.close, Opening.move


class Valve(Opening, valve.ValveEntity):
    flags = valve.ValveEntityFeature
    current_valve_position = Opening.position
    async_open_valve, async_close_valve, async_set_valve_position = Opening.open, Opening.close, Opening.move


class Lock(Device, lock.LockEntity):
    is_locked = field("locked")
    async_lock = sets({"locked": True})
    async_unlock = sets({"locked": False})


class Climate(Switched, climate.ClimateEntity):
    Can = climate.ClimateEntityFeature
    always = Can.TURN_ON | Can.TURN_OFF | Can.TARGET_TEMPERATURE
    _attr_hvac_modes = [climate.HVACMode.OFF, climate.HVACMode.AUTO]
    hvac_mode = field("on", lambda on: climate.HVACMode.AUTO if on else climate.HVACMode.OFF)
    temperature_unit = property(lambda self: self.spec.get("unit", "°C"))
    min_temp = property(lambda self: self.spec["min"])
    max_temp = property(lambda self: self.spec["max"])
    target_temperature = field("target_temperature")
    current_temperature = field("current_temperature")
    async_set_hvac_mode = sets(lambda _, hvac_mode: {"on": hvac_mode != "off"})
    async_set_temperature = sets(lambda _, temperature, **rest: {"target_temperature": temperature})


class Vacuum(Device, vacuum.StateVacuumEntity):
    Can = vacuum.VacuumEntityFeature
    always = Can.STATE | Can.START | Can.STOP | Can.RETURN_HOME
    activity = field("activity", vacuum.VacuumActivity)
    async_start = sets({"activity": "cleaning"})
    async_stop = sets({"activity": "idle"})
    async_return_to_base = sets({"activity": "returning"})


class Player(Switched, media_player.MediaPlayerEntity):
    Can = media_player.MediaPlayerEntityFeature
    always = Can(0)
    features = {
        "on": Can.TURN_ON | Can.TURN_OFF,
        "playback": Can.PLAY | Can.PAUSE | Can.STOP,
        "volume": Can.VOLUME_SET | Can.VOLUME_STEP,
        "muted": Can.VOLUME_MUTE,
        "track": Can.NEXT_TRACK | Can.PREVIOUS_TRACK,
    }
    state = property(lambda self: self.fields.get("playback", "on") if self.fields.get("on", True) else "off")
    volume_level = field("volume", lambda percent: percent / 100)
    is_volume_muted = field("muted")
    media_track = field("track")
    async_media_play = sets({"playback": "playing"})
    async_media_pause = sets({"playback": "paused"})
    async_media_stop = sets({"playback": "idle"})
    async_set_volume_level = sets(lambda _, volume: {"volume": round(volume * 100)})
    async_mute_volume = sets(lambda _, mute: {"muted": mute})
    async_media_next_track = sets(lambda self: {"track": self.fields.get("track", 0) + 1})
    async_media_previous_track = sets(lambda self: {"track": self.fields.get("track", 0) - 1})


KINDS = {
    "light": Light, "switch": Switch, "fan": Fan, "cover": Cover, "valve": Valve, "lock": Lock, "climate": Climate,
    "vacuum": Vacuum, "media_player": Player, "sensor": Sensor, "binary_sensor": BinarySensor,
}


def command(name):
    def register(answer):
        @websocket_api.websocket_command({vol.Required("type"): f"bench/{name}", vol.Optional("home"): dict, vol.Optional("area"): str})
        @websocket_api.async_response
        async def handle(hass, connection, message):
            connection.send_result(message["id"], await answer(hass, message))

        return handle

    return register


@command("load")
async def load(hass, message):
    """Takes the place of the home before it. Gives the id of a device in each area, for a pipeline to be run from."""
    home = message["home"]
    entities, areas, floors = entity_registry.async_get(hass), area_registry.async_get(hass), floor_registry.async_get(hass)
    for device in [*devices.values(), *satellites.values()]:
        entities.async_remove(device.entity_id)
    for area in list(areas.async_list_areas()):
        areas.async_delete(area.id)
    devices.clear()
    satellites.clear()
    await hass.async_block_till_done()

    is_american = any(spec["kind"] == "climate" and spec.get("unit") == "°F" for spec in home["devices"].values())
    hass.config.units = unit_system.US_CUSTOMARY_SYSTEM if is_american else unit_system.METRIC_SYSTEM
    owner = hass.config_entries.async_entries("wyoming")[0].entry_id
    area_ids, device_ids = {}, {}
    for id, area in home["areas"].items():
        floor = "floor" in area and (floors.async_get_floor_by_name(area["floor"]) or floors.async_create(area["floor"]))
        area_ids[id] = areas.async_create(area["name"], aliases=set(area.get("aliases", [])), floor_id=floor and floor.floor_id or None).id
        device_ids[id] = device_registry.async_get(hass).async_get_or_create(config_entry_id=owner, identifiers={("bench", id)}).id
        device_registry.async_get(hass).async_update_device(device_ids[id], area_id=area_ids[id])
        satellites[id] = await add_satellite(hass, area_ids[id])
    for id, spec in home["devices"].items():
        device = devices[id] = KINDS[spec["kind"]](id, spec)
        await hass.data["entity_components"][spec["kind"]].async_add_entities([device])
        entities.async_update_entity(device.entity_id, area_id=area_ids.get(spec.get("area")), aliases=set(spec.get("aliases", [])))
        async_expose_entity(hass, "conversation", device.entity_id, True)
    await hass.async_block_till_done()
    return device_ids


@command("reset")
async def reset(_hass, message):
    """The satellite in `area` is put into the state that it has while its sentence is answered."""
    commands.clear()
    for id, satellite in satellites.items():
        satellite._set_state("processing" if id == message.get("area") else "idle")
    for id, spec in message["home"]["devices"].items():
        devices[id].fields = spec["sim"]["state"]
        devices[id].async_write_ha_state()


@command("read")
async def read(_hass, _message):
    return {"world": {id: device.fields for id, device in devices.items()}, "commands": len(commands)}


def prepare(hass):
    for handler in [load, reset, read]:
        websocket_api.async_register_command(hass, handler)


asyncio.run(serve({kind: [] for kind in KINDS}, prepare))
