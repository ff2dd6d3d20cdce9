import { heartbeatAutomation } from "../agent/heartbeat.js";
import type { Configured } from "../automation/automation.js";
import { Automations } from "../automation/automations.js";
import { Calendar } from "../automation/calendar.js";
import { checkDefinition, sunHint, usesSun } from "../automation/check.js";
import { automationsSchema } from "../automation/config.js";
import { Dial } from "../automation/control/dial.js";
import {
  automationFor,
  type ThermostatWiring,
  thermostatIdOf,
  thermostatLink,
} from "../automation/control/thermostat-link.js";
import { stepsOf } from "../automation/definition.js";
import { Follower, followerHolderOf } from "../automation/follower.js";
import type { Ask } from "../automation/parts.js";
import type { Caller } from "../core/caller.js";
import { BridleError } from "../core/errors.js";
import { newId } from "../core/ids.js";
import { type Problem, suggest } from "../core/problems.js";
import { brokerOf } from "../devices/mqtt/link-type.js";
import type { DeviceRegistry } from "../devices/registry.js";
import { automateTool } from "../language/answers/automate.js";
import { reportTool } from "../language/answers/report.js";
import { sceneTool } from "../language/answers/scene.js";
import { wordingFor } from "../language/replies/wording.js";
import type { Config } from "./config.js";
import { defineFeature, type Feature, type FeatureInstance } from "./feature.js";
import type { Runtime } from "./runtime.js";
import { locationSection, talkSection, togetherSection } from "./sections.js";

/** A turn that may only read, so that an answer can choose a branch and never move anything by itself. */
function askThrough(runtime: Runtime): Ask {
  return async ({ text, signal }) => {
    const caller: Caller = { id: "automation", role: "viewer", channel: "automation" };
    const session = newId("step");
    const cancel = () => runtime.cancel(session, caller);
    signal.addEventListener("abort", cancel);
    const { reply, stopReason } = await runtime
      .ask({ text, caller, session })
      .finally(() => signal.removeEventListener("abort", cancel));
    if (stopReason !== "done") throw new BridleError("model_unavailable", `I got no answer: ${reply}`);
    return reply;
  };
}

function thermostatsIn({ devices, links }: Config): [string, ThermostatWiring][] {
  if (!Object.values(links).some(({ type }) => type.type === thermostatLink.type)) return [];
  return Object.entries(devices).flatMap(
    ([id, { link = "", wiring, exclude }]): [string, ThermostatWiring][] =>
      links[link]?.type.type === thermostatLink.type && wiring && !exclude
        ? [[id, wiring as ThermostatWiring]]
        : [],
  );
}

/** Each thermostat as the controller that it is. */
function thermostatControllers(config: Config, registry: DeviceRegistry): Configured {
  return Object.fromEntries(
    thermostatsIn(config).map(([id, wiring]) => [
      thermostatIdOf(id),
      automationFor(id, registry.device(id)?.name ?? id, wiring),
    ]),
  );
}

/** What can only be seen with the other keys of the config at hand. */
function problemsAcross(configured: Configured, { config }: Runtime, calendar: Calendar): Problem[] {
  const problems: Problem[] = [];
  const add = (message: string | false | undefined, ...path: Problem["path"]) =>
    message && problems.push({ path, message });
  const ids = Object.keys(configured);
  for (const [id, { definition }] of Object.entries(configured)) {
    const { mqtt } = definition;
    add(usesSun(definition) && !calendar.knowsSun && sunHint, "automations", id);
    add(
      mqtt && !brokerOf(config.links[mqtt.link]) && "expected the name of an MQTT link",
      "automations",
      id,
      "mqtt",
      "link",
    );
    for (const { step, path } of stepsOf(definition)) {
      const unknown = step.kind === "pause" && step.pause.find((other) => !ids.includes(other));
      add(
        unknown && `there is no automation "${unknown}"; ${suggest(unknown, ids)}`,
        "automations",
        id,
        ...path,
      );
    }
  }
  return problems;
}

async function messageListeners({ engine, parts }: Automations, config: Config): Promise<FeatureInstance[]> {
  const listening = engine.table.all().filter(({ definition }) => definition.mqtt);
  if (listening.length === 0) return [];
  const { listenForMessages } = await import("../automation/triggers/messages.js");
  return Object.keys(config.links).flatMap((link) => {
    const own = listening.filter(({ definition }) => definition.mqtt?.link === link);
    const settings = own.length > 0 && brokerOf(config.links[link]);
    return settings
      ? [listenForMessages(link, settings, own, engine, { ...parts, resolvePath: config.resolvePath })]
      : [];
  });
}

export const automationFeature = defineFeature({
  key: "automations",
  schema: automationsSchema,
  check: (configured, site) =>
    Object.entries(configured).flatMap(([id, { definition }]) =>
      checkDefinition(definition, site).map(({ path, message }) => ({ path: [id, ...path], message })),
    ),
  async create(configured, runtime) {
    const { config } = runtime;
    const together = config.features.get(togetherSection);
    const calendar = new Calendar(config.features.get(locationSection));
    const problems = problemsAcross(configured, runtime, calendar);
    if (problems.length > 0) throw config.error(problems);

    const parts = {
      ...runtime.parts,
      calendar,
      wording: wordingFor(runtime.parts.registry, () => automations),
      ask: askThrough(runtime),
      isMock: config.tools.mock,
      turnGroups: together.one_at_a_time,
    };
    const automations: Automations = new Automations(parts, {
      ...heartbeatAutomation(config.features.get(talkSection)?.heartbeat),
      ...configured,
      ...thermostatControllers(config, parts.registry),
    });
    const { engine } = automations;
    for (const group of together.one_at_a_time) parts.safety.keepApart(group);
    runtime.addTool(sceneTool(automations));
    runtime.addTool(automateTool(automations));
    runtime.addTool(reportTool(automations));
    parts.language.automations = automations;
    const members: FeatureInstance[] = [
      ...thermostatsIn(config).map(([id, wiring]) => new Dial(id, wiring, parts)),
      engine,
      ...Object.entries(together.follows).map(([id, leaders]) => new Follower(id, leaders, parts)),
      ...(await messageListeners(automations, config)),
    ];
    const followers = Object.keys(together.follows).map(followerHolderOf);
    const { safety } = parts;
    safety.isReliedOn = (id) => engine.reliesOn(id);
    runtime.identities.pairings.on("changed", () => automations.fitness.review(false));
    return {
      automations,
      start() {
        automations.fitness.review(false);
        for (const member of members) member.start?.();
        // Ends the claims of followers that have left the config.
        for (const claim of safety.claims.all()) {
          if (claim.kind === "follower" && !followers.includes(claim.holder)) safety.keeper.end(claim.holder);
        }
      },
      reviewSite: () => automations.fitness.review(true),
      async stop(how: { isReload: boolean }) {
        await Promise.all(members.map((member) => member.stop?.(how)));
      },
    };
  },
});

/** The first two only bring their keys into the config. */
export const automationFeatures: Feature[] = [
  defineFeature({ ...locationSection, create: () => undefined }),
  defineFeature({ ...togetherSection, create: () => undefined }),
  automationFeature,
];
