/** The voice channel: a loop for each microphone, recordings sent over HTTP, and reminders. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Caller } from "../../core/caller.js";
import type { Cancel } from "../../core/clock.js";
import { minuteMs } from "../../core/duration.js";
import { messageOf } from "../../core/errors.js";
import type { Report } from "../../devices/registry.js";
import type { Runtime } from "../../harness/runtime.js";
import { toldIn } from "../../observability/messages.js";
import { Arbiter } from "../../voice/arbiter.js";
import { tones } from "../../voice/audio/tones.js";
import { readWav, writeWav } from "../../voice/audio/wav.js";
import type { VoiceConfig } from "./config.js";
import type { Place } from "./context.js";
import { VoiceLoop } from "./loop.js";
import { Speech } from "./speech.js";
import { boardCallerId, createStations, dismissRemovedSatellites, type Station } from "./stations.js";

const retryMs = 5 * minuteMs;
/** How long a message waits for its satellite. After a restart that connects only once the models have loaded. */
const satelliteAwaitedMs = minuteMs;
const satellitePollMs = 200;

export class VoiceChannel {
  readonly speech: Speech;
  private readonly stations: Station[];
  /** By the id of each station's caller. */
  private readonly loops = new Map<string, VoiceLoop>();
  private cancelRetry: Cancel | undefined;
  private isStopped = false;

  constructor(
    private readonly config: VoiceConfig,
    private readonly runtime: Runtime,
  ) {
    const { threads, wake: wakePhrases, microphone, satellites } = config;
    const fetchesDetector =
      (microphone !== "none" && wakePhrases.length > 0) || Object.keys(satellites).length > 0;
    this.speech = new Speech(runtime, { threads, wakePhrases, fetchesDetector });
    this.stations = createStations(config, runtime, this.speech);
    runtime.on("event", (event) => {
      const text = toldIn(event);
      if (text !== undefined) void this.tell(text, event.data.author);
    });
  }

  /** Does not wait for the models: nothing else depends on them. */
  start(): void {
    dismissRemovedSatellites(this.config, this.runtime);
    this.runtime.parts.registry.on("report", this.watchButton);
    if (this.stations.some(({ input }) => input)) void this.startLoops();
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.cancelRetry?.();
    this.runtime.parts.registry.off("report", this.watchButton);
    for (const { speaker } of this.stations) speaker?.close();
    await Promise.all([...[...this.loops.values()].map((loop) => loop.close()), this.speech.close()]);
  }

  /** Push-to-talk: what is said next at the board needs no wake phrase. False if its microphone is not in use. */
  listen(): boolean {
    const loop = this.loops.get(boardCallerId);
    loop?.listen();
    return loop !== undefined;
  }

  /** One turn from a WAV file. `audio` is the spoken reply, as a WAV file. */
  async answerClip(wav: Buffer, given: Place & { caller: Caller; key?: string }, speaks: boolean) {
    const request = { ...given, caller: { ...given.caller, channel: "voice" as const } };
    const { text, unsure, isPin } = await this.speech.transcribe(readWav(wav), request);
    const result = await this.runtime.ask({ ...request, text, unsure });
    const answer = { transcript: isPin ? "[PIN]" : text, ...result };
    try {
      const sound = speaks ? await (await this.speech.synthesiser()).speakWhole(result.reply) : undefined;
      return { ...answer, audio: sound && writeWav(sound).toString("base64") };
    } catch (error) {
      // What was done must be reported even if it cannot be spoken.
      return { ...answer, audioProblem: messageOf(error) };
    }
  }

  private readonly watchButton = ({ device, values, before, source }: Report): void => {
    if (device.id === this.config.button && source === "live" && values.on === true && before.on !== true)
      this.listen();
  };

  /** A message is spoken where it was set up. Failing that, it goes to the first speaker that can be reached. */
  private async tell(text: string, authorId: unknown): Promise<void> {
    const speaking = this.stations.filter(({ speaker }) => speaker);
    const home = speaking.find(({ caller }) => caller.id === authorId);
    const reachable = (stations: Station[]) => stations.find((station) => station.isReachable());
    const wanted = home ? [home] : speaking;
    for (let waitedMs = 0; waitedMs < satelliteAwaitedMs; waitedMs += satellitePollMs) {
      if (this.isStopped || wanted.length === 0 || reachable(wanted)) break;
      await sleep(satellitePollMs);
    }
    const station = reachable([...wanted, ...speaking]);
    if (this.isStopped || !station) return;
    await station.speaker?.say(tones.listening, Promise.resolve(text), () =>
      this.runtime.parts.log("info", "voice", { state: "speaking", caller: station.caller.id }),
    );
  }

  private async startLoops(): Promise<void> {
    const { config, runtime, speech, stations } = this;
    const { alerts, clock } = runtime.parts;
    try {
      const recogniser = await speech.recogniser();
      // One at a time, as loading takes the most memory. A fault in speaking must not keep "stop" from being heard.
      if (stations.some(({ speaker }) => speaker))
        await speech
          .synthesiser()
          .then((model) => model.load())
          .catch(() => {});
      await recogniser.load();
      if (this.isStopped) return;
      const shared = { config, runtime, recogniser, stations, arbiter: new Arbiter() };
      for (const station of stations) {
        if (station.input) this.loops.set(station.caller.id, new VoiceLoop(station, station.input, shared));
      }
      alerts.clear("voice", "Voice works again.");
    } catch (error) {
      if (this.isStopped) return;
      alerts.raise("voice", `Voice is not working. ${messageOf(error)}`);
      this.cancelRetry = clock.after(retryMs, () => void this.startLoops());
    }
  }
}
