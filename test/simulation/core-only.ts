/** The safety core, the store and the links with nothing around them: the same faults at a fraction of the CPU. */
import { type Caller, libraryOwner } from "../../src/core/caller.js";
import type { Clock } from "../../src/core/clock.js";
import { minuteMs, parseDurationMs } from "../../src/core/duration.js";
import { Links } from "../../src/devices/links.js";
import { DeviceRegistry } from "../../src/devices/registry.js";
import type { Config } from "../../src/harness/config.js";
import type { Storage } from "../../src/harness/storage.js";
import { Alerts } from "../../src/observability/alerts.js";
import { Safety } from "../../src/safety/safety.js";
import { Timeline } from "../../src/store/timeline.js";

/** Has the few methods of a `Runtime` that the simulation calls. */
export function coreOnly(config: Config, clock: Clock, { store, latch }: Storage) {
  const log = () => {};
  const timeline = new Timeline(store, clock);
  const registry = new DeviceRegistry(clock);
  const { name: siteName, resolvePath, devices } = config;
  const links = new Links({ links: config.links, devices, resolvePath, registry, clock, log, siteName });
  const alerts = new Alerts(store, clock, log);
  const safety = new Safety({
    clock,
    store,
    timeline,
    registry,
    links,
    log,
    alerts,
    latch,
    config,
    roleOf: () => undefined,
  });
  const { gate, approvals, emergencyStop } = safety;
  return {
    async start() {
      await links.start();
      safety.start();
      store.writeWhenPossible(() => timeline.mark());
    },
    async stop() {
      await safety.stop();
      store.defer(() => timeline.mark({ running: false }), "last mark");
      store.flush();
    },
    call: ({ input: { device, set, for: duration } }, { caller, key }) =>
      gate.submit({
        ...{ device, set, caller, key },
        forMs: duration && parseDurationMs(duration),
        expiresMs: clock.monotonicMs() + minuteMs,
        stopCount: emergencyStop.state().count,
      }),
    approve: (id: string, approve: boolean, caller: Caller) => approvals.decide(id, caller, approve),
    emergencyStop: (caller: Caller) => emergencyStop.press(caller),
    releaseStop: () => emergencyStop.resume(libraryOwner),
  };
}
