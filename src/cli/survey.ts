/** Looks at the devices when no Bridle is running. It opens the links with no gate behind them, so it can send nothing. */
import { systemClock } from "../core/clock.js";
import { createRedactor, redactDeep } from "../core/redact.js";
import type { Unsupported } from "../devices/link.js";
import type { LinkStatus } from "../devices/links.js";
import type { Config } from "../harness/config.js";
import { type DeviceView, viewOf } from "../harness/device-views.js";
import { wireSite } from "../harness/parts.js";
import { waitForDevices } from "./wait-for-devices.js";

export interface Survey {
  devices: DeviceView[];
  links: LinkStatus[];
  unsupported: Unsupported[];
}

export async function surveySite(config: Config): Promise<Survey> {
  const clock = systemClock(config.clock, config.data);
  const { registry, links } = wireSite(config, clock, () => {});
  await links.start();
  try {
    await waitForDevices({ config, parts: { links, registry, clock } });
    const devices = registry.devices().map((device) => viewOf(device, { registry, links }));
    return redactDeep(
      { devices, links: links.status(), unsupported: links.unsupported() },
      createRedactor(config.secretValues),
    );
  } finally {
    await links.stop();
  }
}
