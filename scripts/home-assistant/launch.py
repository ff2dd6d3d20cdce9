"""A real Home Assistant on the loopback, with its demo home: python launch.py FOLDER

Its own launcher loads parts that search the network, so this sets up only what is under test. Once it listens it
prints a line of JSON with its port, an administrator's token and a plain user's. It then stays "starting" until a line
comes on its input, and stops when that input ends.
"""

import asyncio
import json
import logging
import os
import socket
import sys
from datetime import timedelta
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.auth.models import TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN
from homeassistant.components.network import util as network_util
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.setup import async_setup_component
from satellite import offer_satellites

BASE = ["homeassistant", "http", "websocket_api", "api", "config", "conversation", "wyoming"]

DEMO = {
    "input_boolean": {"guest_mode": {"name": "Guest Mode"}},
    "demo": {},
    "group": {},
    "script": {"wake_up": {"alias": "Wake Up", "sequence": [{"action": "input_boolean.turn_on", "entity_id": "input_boolean.guest_mode"}]}},
    "scene": [
        {"name": "Reading", "entities": {"light.bed_light": "on"}},
        {"name": "Arriving", "entities": {"lock.front_door": "unlocked"}},
    ],
    "cover": [{"platform": "group", "name": "All Openings", "entities": ["cover.kitchen_window", "cover.garage_door"]}],
    "light": [{"platform": "group", "name": "Workroom Lamps", "entities": ["light.office_rgbw_lights", "light.living_room_rgbww_lights"]}],
}


def port_of(file):
    """A free one, and the same after a restart."""
    if not file.exists():
        with socket.create_server(("127.0.0.1", 0)) as probe:
            file.write_text(str(probe.getsockname()[1]))
    return int(file.read_text())


async def token_of(hass, name, group):
    """The same after a restart."""
    user = next((each for each in await hass.auth.async_get_users() if each.name == name), None)
    user = user or await hass.auth.async_create_user(name, group_ids=[group])
    lasting = next(iter(user.refresh_tokens.values()), None) or await hass.auth.async_create_refresh_token(
        user, client_name=name, token_type=TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN, access_token_expiration=timedelta(days=1)
    )
    return hass.auth.async_create_access_token(lasting)


async def serve(components, prepare):
    folder = sys.argv[1]
    port = port_of(Path(folder, "port"))
    Path(folder, "configuration.yaml").touch()
    logging.basicConfig(level=logging.WARNING)
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    # It would ask the kernel for a route to the internet.
    network_util.async_get_source_ip = lambda _target: "127.0.0.1"

    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    config = {"http": {"server_host": ["127.0.0.1"], "server_port": port}, **components}
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await bootstrap.async_load_base_functionality(hass)
    await async_process_ha_core_config(hass, {"internal_url": f"http://127.0.0.1:{port}"})
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    for domain in [*BASE, *components, *hass.config_entries.async_domains()]:
        if not await async_setup_component(hass, domain, config):
            raise RuntimeError(f"{domain} could not be set up")
    prepare(hass)
    tokens = {"token": await token_of(hass, "owner", "system-admin"), "userToken": await token_of(hass, "guest", "system-users")}

    loop = asyncio.get_running_loop()
    lines = asyncio.StreamReader()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)

    async def slow_integration(_event):
        while not (hass.http.site and hass.http.site._server):
            await asyncio.sleep(0.01)
        print(json.dumps({"port": port, **tokens}), flush=True)
        await lines.readline()

    core.TIMEOUT_EVENT_START = 600
    hass.bus.async_listen_once("homeassistant_start", slow_integration)
    await hass.async_start()
    print("{}", flush=True)
    await lines.read()
    await hass.async_stop(force=True)


if __name__ == "__main__":
    asyncio.run(serve(DEMO, offer_satellites))
