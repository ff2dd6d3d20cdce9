/** The places where Bridle listens and speaks: the board's own microphone and speaker, and each satellite. */
import type { Caller } from "../../core/caller.js";
import type { Runtime } from "../../harness/runtime.js";
import { play, record } from "../../voice/audio/alsa.js";
import type { AudioInput } from "../../voice/audio/device.js";
import { Speaker } from "../../voice/speaker.js";
import { Satellite } from "../../voice/wyoming/satellite.js";
import { satelliteCallerId, type VoiceConfig } from "./config.js";
import type { Speech } from "./speech.js";

export interface Station {
  /** Whoever speaks there. */
  caller: Caller;
  input?: AudioInput;
  speaker?: Speaker;
  /** Undefined for a room that discovery has yet to bring. */
  areaId(): string | undefined;
  isReachable(): boolean;
  /** Raises the alert for its microphone, or clears it when given no problem. */
  reportInput(problem: string | undefined): void;
}

export const boardCallerId = "microphone";
const satelliteAlertPrefix = "voice:satellite:";

/** The board's comes first. */
export function createStations(config: VoiceConfig, runtime: Runtime, { synthesiser }: Speech): Station[] {
  const { alerts, registry } = runtime.parts;
  const reporter = (key: string, name: string) => (problem: string | undefined) => {
    if (problem) alerts.raise(key, `${name} is not working: ${problem.replace(/\.$/, "")}.`);
    else alerts.clear(key, `${name} works again.`);
  };
  const idOf = (area: string | undefined) => (area === undefined ? undefined : registry.findArea(area)?.id);

  const board: Station = {
    caller: { id: boardCallerId, role: config.role, channel: "voice" },
    input:
      config.microphone === "none" ? undefined : { record: (on) => record(config.microphone, on.samples) },
    speaker:
      config.speaker === "none"
        ? undefined
        : new Speaker({
            output: { play: () => play(config.speaker) },
            echoMs: config.echo,
            synthesiser,
            onOutcome: reporter("voice:speaker", `The speaker "${config.speaker}"`),
          }),
    areaId: () => idOf(config.area),
    isReachable: () => true,
    reportInput: reporter("voice:microphone", `The microphone "${config.microphone}"`),
  };

  const satellites = Object.entries(config.satellites).map(([name, { area, role, ...address }]): Station => {
    const satellite = new Satellite(address);
    const alertKey = satelliteAlertPrefix + name;
    return {
      caller: { id: satelliteCallerId(name), role: role ?? config.role, channel: "voice", isListed: true },
      input: satellite,
      speaker: new Speaker({
        output: satellite,
        echoMs: config.echo,
        synthesiser,
        onOutcome: reporter(`${alertKey}:speaker`, `Speaking on the satellite "${name}"`),
      }),
      areaId: () => idOf(area ?? satellite.area ?? name),
      isReachable: () => satellite.isConnected,
      reportInput: reporter(alertKey, `The satellite "${name}" at ${address.host}:${address.port}`),
    };
  });
  return [board, ...satellites];
}

/** Nothing else would ever clear the alert of a satellite that has left the config. */
export function dismissRemovedSatellites({ satellites }: VoiceConfig, { parts: { alerts } }: Runtime): void {
  for (const { key } of alerts.active()) {
    const [name = ""] = key.slice(satelliteAlertPrefix.length).split(":");
    if (key.startsWith(satelliteAlertPrefix) && !Object.hasOwn(satellites, name)) alerts.dismiss(key);
  }
}
