import { accessSync, constants, existsSync, statfsSync } from "node:fs";
import { voiceFeature } from "../../channels/voice/feature.js";
import { boardMemoryBytes } from "../../core/board-memory.js";
import { systemClock } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import { describeProblems } from "../../core/problems.js";
import { DeviceRegistry } from "../../devices/registry.js";
import { buildDevice } from "../../devices/spec.js";
import type { Config } from "../../harness/config.js";
import type { DeviceView } from "../../harness/device-views.js";
import { isIntact } from "../../inference/files.js";
import { defaultModelsFolder, findModel, isPresent, runtimeFiles } from "../../inference/manifest.js";
import type { Alert } from "../../observability/alerts.js";
import { clientFor } from "../client.js";
import { megabytes } from "../progress-bar.js";
import { type Survey, surveySite } from "../survey.js";
import type { Target } from "../target.js";
import { nearestFolder } from "./board.js";
import type { Checks, Verdict } from "./verdict.js";

/** The core and the acting model's process, with room for the system. */
const memoryWithModelBytes = 900e6;
const diskLowBytes = 500e6;
const diskCriticalBytes = 50e6;

export function healthChecks(target: Target, config: Config): Checks {
  return {
    config: () => [["ok", `${config.file} is valid.`]],
    sqlite: checkSqlite,
    model: () => checkModel(config),
    memory: () => [checkMemory(config)],
    disk: () => [checkDisk(config.data)],
    clock: () => [checkClock(config)],
    audio: () => checkVoice(target, config),
    site: () => checkSite(target, config),
  };
}

async function checkSqlite(): Promise<Verdict[]> {
  try {
    const { default: Database } = await import("better-sqlite3");
    new Database(":memory:").close();
    return [["ok", "It loads."]];
  } catch (error) {
    const fix = "Its install script has not run for this Node. Install Bridle again, as the manual shows.";
    return [["fail", `${messageOf(error).split("\n")[0]} ${fix}`]];
  }
}

async function checkModel({ model: { use }, resolvePath }: Config): Promise<Verdict[]> {
  if (use === "none") return [["ok", "Switched off: only plain commands are understood."]];
  if (/\.gguf$/i.test(use)) {
    const path = resolvePath(use);
    return [
      existsSync(path)
        ? ["ok", `${path} is there.`]
        : ["fail", `There is no file ${path}. Correct "model" in the config.`],
    ];
  }
  const [entry, folder] = [findModel(use, "act"), defaultModelsFolder()];
  if (!isPresent(entry, folder)) {
    return [
      [
        "warn",
        `"${use}" is not in ${folder} yet, so only plain commands work offline. Run: bridle models pull`,
      ],
    ];
  }
  const intact = await Promise.all(runtimeFiles(entry, folder).map((file) => isIntact(file)));
  return [
    intact.every(Boolean)
      ? ["ok", `"${use}" matches its hash.`]
      : ["fail", `"${use}" is damaged. Run: bridle models pull`],
  ];
}

function checkMemory({ model }: Config): Verdict {
  const bytes = boardMemoryBytes();
  if (bytes >= memoryWithModelBytes || model.use === "none") return ["ok", `${megabytes(bytes)} in all.`];
  return [
    "warn",
    `${megabytes(bytes)} is tight for the model. Set "model: none", or "model: { unload_after: 5m }".`,
  ];
}

function checkDisk(data: string): Verdict {
  const folder = nearestFolder(data);
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    return [
      "fail",
      `This user cannot write to ${folder}. Change its owner, or set "data" to another folder.`,
    ];
  }
  const { bavail, bsize } = statfsSync(folder);
  const free = `${megabytes(bavail * bsize)} free for ${data}.`;
  if (bavail * bsize >= diskLowBytes) return ["ok", free];
  const level = bavail * bsize < diskCriticalBytes ? "fail" : "warn";
  return [
    level,
    `Only ${free} On a full disk Bridle starts nothing. Free some space, or shorten "retention".`,
  ];
}

function checkClock(config: Config): Verdict {
  const clock = systemClock(config.clock, config.data);
  const now = new Date(clock.wallMs()).toString();
  if (clock.isWallTrusted()) return ["ok", `It is ${now}.`];
  const fix =
    'Turn on NTP (timedatectl set-ntp true), fit an RTC, or run: bridle clock. If something else keeps it right, set "clock: { trusted: true }".';
  return ["warn", `Nothing vouches that it is ${now}, so time-of-day schedules pause. ${fix}`];
}

async function checkVoice({ instance }: Target, { features }: Config): Promise<Verdict[]> {
  const voice = features.get(voiceFeature);
  if (!voice) return [["ok", "Voice is off."]];
  const { checkAudio } = await import("../../voice/check-audio.js");
  // A running Bridle holds the microphone, and raises an alert of its own if that fails.
  const checks = await checkAudio(instance ? { microphone: "none", speaker: voice.speaker } : voice);
  return checks.map(({ name, ok, detail }) => [ok ? "ok" : "fail", `${name}: ${detail}`]);
}

async function checkSite({ instance }: Target, config: Config): Promise<Verdict[]> {
  const client = instance && clientFor(instance);
  const {
    links,
    devices,
    unsupported,
    alerts = [],
  }: Survey & { alerts?: Alert[] } = client
    ? {
        ...(await client.get<Survey>("/v1/status")),
        devices: await client.get<DeviceView[]>("/v1/devices"),
        unsupported: await client.get<Survey["unsupported"]>("/v1/unsupported"),
      }
    : await surveySite(config);
  const connected = new Set(links.filter((link) => link.connected).map(({ name }) => name));
  const about = (which: DeviceView[], text: string): Verdict[] => {
    const ids =
      which
        .slice(0, 10)
        .map(({ id }) => id)
        .join(", ") + (which.length > 10 ? ` and ${which.length - 10} more` : "");
    return which.length > 0 ? [["warn", `${ids}: ${text}`]] : [];
  };
  const shown = devices.filter(({ hidden }) => !hidden);
  const isUnlimited = ({ kind, timer, class: sort = "" }: DeviceView) =>
    !timer && (kind === "valve" || (kind === "switch" && /pump|heater/.test(sort)));
  const site = new DeviceRegistry(systemClock());
  for (const { id, link, kind, fields, name } of devices) {
    const device = buildDevice(id, link, { ...config.devices[id]?.spec, kind, name }, "discovered");
    site.put({ ...device, fields });
  }
  const isKnown = config.discovers && links.every((link) => link.connected);
  return [
    ...links.map(
      ({ name, type, connected, problem = "It has not connected. Check its address." }): Verdict =>
        connected
          ? ["ok", `The ${type} link "${name}" is connected.`]
          : ["fail", `The ${type} link "${name}" is down. ${problem}`],
    ),
    ...checkDoubles(config),
    ...(isKnown ? config.problemsAt(site) : []).map(
      (problem): Verdict => ["fail", describeProblems([problem])],
    ),
    ...about(
      shown.filter(({ available, link }) => !available && connected.has(link)),
      "not available. Check power, wiring and topics.",
    ),
    ...about(
      shown.filter(({ stale }) => stale),
      "no fresh, possible reading. Check the sensor, or its stale_after, min and max.",
    ),
    ...about(
      shown.filter(({ timer }) => timer === "host"),
      "only Bridle holds the time limit, so the output stays on if this board fails. Use the Bridle firmware, or a command template that carries the duration.",
    ),
    ...about(shown.filter(isUnlimited), "may run for ever. Set safety.max_on."),
    ...unsupported.map(
      ({ id, name, reason }): Verdict => ["warn", `${id}${name ? ` (${name})` : ""}: ${reason}`],
    ),
    ...alerts.map(({ text }): Verdict => ["warn", text]),
  ];
}

function checkDoubles({ links }: Config): Verdict[] {
  const discovering = Object.values(links).flatMap(({ type, options }) =>
    type.discovers?.(options) ? type.type : [],
  );
  const text =
    "A device that Home Assistant has from MQTT may come through both links, and a policy on one id does not bind the other. Turn discovery off, or exclude one of each.";
  return discovering.includes("mqtt") && discovering.includes("home_assistant") ? [["warn", text]] : [];
}
