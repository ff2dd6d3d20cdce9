import type { Clock } from "../core/clock.js";
import { createRedactor } from "../core/redact.js";
import { Links } from "../devices/links.js";
import { DeviceRegistry } from "../devices/registry.js";
import { Language } from "../language/index.js";
import type { ActingModel } from "../llm/provider.js";
import { Alerts } from "../observability/alerts.js";
import { EventLog, type Log } from "../observability/event-log.js";
import type { EngineParts } from "../pipeline/engine.js";
import { Safety } from "../safety/safety.js";
import { Sessions } from "../sessions/sessions.js";
import type { Store } from "../store/store.js";
import { Timeline } from "../store/timeline.js";
import { readTool, setTool } from "../tools/device-tools.js";
import { Executor } from "../tools/executor.js";
import { explainTool } from "../tools/explain-tool.js";
import { releaseTool } from "../tools/release-tool.js";
import type { Config } from "./config.js";
import { DeviceLabels } from "./device-labels.js";
import type { Identities } from "./identity.js";
import type { Storage } from "./storage.js";

/** The wired-up insides of a runtime, for features and channels. */
export interface Parts extends EngineParts {
  store: Store;
  events: EventLog;
  alerts: Alerts;
  registry: DeviceRegistry;
  links: Links;
  labels: DeviceLabels;
  safety: Safety;
}

/** The devices and the links that a reload leaves running, and the clock that they were given. */
export type LiveSite = Pick<Parts, "registry" | "links" | "clock">;

interface Supplies {
  site: LiveSite | undefined;
  clock: Clock;
  storage: Storage;
  model: ActingModel | undefined;
  identities: Identities;
}

/** The devices and their links, with no gate: by themselves they can be read and not moved. */
export function wireSite(
  config: Config,
  clock: Clock,
  log: Log,
  live?: LiveSite,
): Pick<Parts, "registry" | "links"> {
  const registry = live?.registry ?? new DeviceRegistry(clock);
  const linksParts = { ...config, registry, clock, log, siteName: config.name };
  registry.replaceAreas(config.areas);
  live?.links.configure(linksParts);
  return { registry, links: live?.links ?? new Links(linksParts) };
}

export function wireParts(
  config: Config,
  { clock, storage: { store, latch }, model, identities, site }: Supplies,
): Parts {
  const redact = createRedactor([...config.secretValues, identities.ownerToken]);
  const timeline = new Timeline(store, clock);
  const events = new EventLog(store, clock, redact);
  const { log } = events;
  const alerts = new Alerts(store, clock, log);
  const { registry, links } = wireSite(config, clock, log, site);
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
    roleOf: (id) => identities.roleOf(id),
  });

  const executor = new Executor({
    ...{ clock, log, redact, config },
    roles: safety.roles,
    isStopped({ stopCount }) {
      const { latched, count } = safety.emergencyStop.state();
      return latched || count !== stopCount;
    },
  });
  executor.add(setTool(safety, registry));
  executor.add(releaseTool(safety, registry));
  executor.add(readTool(registry));
  executor.add(explainTool({ safety, registry, alerts, events, clock }));

  return {
    ...{ clock, store, timeline, events, log, alerts, redact, registry, links, safety, executor, model },
    site: registry,
    labels: new DeviceLabels(store, registry, config.devices),
    approvals: safety.approvals,
    sessions: new Sessions(store, clock),
    language: new Language(registry, config.language, log),
    tools: () => executor.all(),
    supplied: {},
    trustsModel: config.model.trusted ?? model?.tuned ?? false,
  };
}
