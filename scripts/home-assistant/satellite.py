"""A voice satellite for launch.py, whose microphone is a WebSocket command."""

import base64

import voluptuous as vol
from homeassistant.components import assist_satellite, websocket_api
from homeassistant.helpers import entity_registry


class Satellite(assist_satellite.AssistSatelliteEntity):
    def __init__(self, name):
        self._attr_unique_id = self._attr_name = name
        self.events = {}

    def async_get_configuration(self):
        raise NotImplementedError

    async def async_set_configuration(self, config):
        raise NotImplementedError

    def on_pipeline_event(self, event):
        self.events[event.type] = event.data


async def add_satellite(hass, area_id):
    satellite = Satellite(f"{area_id} satellite")
    await hass.data["entity_components"]["assist_satellite"].async_add_entities([satellite])
    entity_registry.async_get(hass).async_update_entity(satellite.entity_id, area_id=area_id)
    return satellite


def offer_satellites(hass):
    satellites = {}

    @websocket_api.websocket_command({vol.Required("type"): "rig/satellite", vol.Required("area_id"): str, vol.Optional("sound"): str})
    @websocket_api.async_response
    async def handle(_hass, connection, message):
        """Puts a satellite in an area. With `sound`, 16-bit mono at 16 kHz, it hears that, and gives the data of each event."""
        area_id = message["area_id"]
        satellite = satellites[area_id] = satellites.get(area_id) or await add_satellite(hass, area_id)

        async def microphone():
            yield base64.b64decode(message["sound"])

        if "sound" in message:
            # A satellite runs its pipeline as a task of some integration.
            satellite.platform.config_entry = hass.config_entries.async_entries()[0]
            await satellite.async_accept_pipeline_from_satellite(microphone())
        connection.send_result(message["id"], satellite.events)

    websocket_api.async_register_command(hass, handle)
