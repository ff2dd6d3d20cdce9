/** The voice channel: its models, push-to-talk clips, and the loop on the board's own microphone. */
import type { Caller } from "../../core/caller.js";
import type { Cancel } from "../../core/clock.js";
import { minuteMs } from "../../core/duration.js";
import { BridleError, messageOf } from "../../core/errors.js";
import type { Runtime } from "../../harness/runtime.js";
import { toldIn } from "../../observability/messages.js";
import { tones } from "../../voice/audio/tones.js";
import { readWav, writeWav } from "../../voice/audio/wav.js";
import { createEars, type Ears } from "../../voice/hearing/ears.js";
import { hearClip } from "../../voice/hearing/hear.js";
import { fetchIfMissing, voiceModels } from "../../voice/models.js";
import { createMouth, type Mouth } from "../../voice/speaking/mouth.js";
import { Speaker } from "../../voice/speaking/speaker.js";
import type { VoiceConfig } from "./feature.js";
import { reportOn, VoiceLoop } from "./loop.js";
import { type Place, settingOf } from "./setting.js";

const retryMs = 5 * minuteMs;
/** Clips wait in line with the microphone's sound, which must not fall far behind. */
const clipsAtOnceMax = 3;
const untoldMax = 10;

export class VoiceChannel {
  private models: Promise<{ ears: Ears; mouth: Mouth }> | undefined;
  private loop: VoiceLoop | undefined;
  /** For messages, where there is no microphone and so no loop. */
  private speaker: Speaker | undefined;
  /** Messages that came due before the models had loaded, as after a restart. */
  private untold: string[] = [];
  private cancelRetry: Cancel | undefined;
  private clipCount = 0;
  private readonly stopping = new AbortController();

  constructor(
    private readonly config: VoiceConfig,
    private readonly runtime: Runtime,
  ) {
    runtime.on("event", (event) => {
      const text = toldIn(event);
      if (text !== undefined && config.speaker !== "none") void this.tell(text);
    });
  }

  /** Does not wait for the models: nothing else depends on them. */
  start(): void {
    if (this.config.microphone !== "none") void this.startLoop();
  }

  async stop(): Promise<void> {
    this.stopping.abort(new BridleError("cancelled", "Bridle is shutting down."));
    this.cancelRetry?.();
    this.speaker?.close();
    const closing = this.loop?.close();
    const models = await this.models?.catch(() => undefined);
    await Promise.all([closing, models?.ears.close(), models?.mouth.close()]);
  }

  /** Push-to-talk: what is said next needs no wake phrase. False if the microphone is not in use. */
  listen(): boolean {
    this.loop?.listen();
    return this.loop !== undefined;
  }

  /** One turn from a WAV file. `audio` is the spoken reply, as a WAV file. */
  async answerClip(wav: Buffer, given: Place & { caller: Caller; key?: string }, speaks: boolean) {
    const { runtime } = this;
    const request = { ...given, caller: { ...given.caller, channel: "voice" as const } };
    if (this.clipCount >= clipsAtOnceMax) throw new BridleError("busy", "I am busy with other recordings.");
    const samples = readWav(wav);
    this.clipCount++;
    try {
      const stopCount = runtime.parts.safety.emergencyStop.state().count;
      const { ears, mouth } = await this.open();
      const setting = settingOf(runtime, request, this.config.wake);
      const { text, unsure } = await hearClip(samples, ears, setting);
      // The first clip may have waited for a download, and a stop since then voids it.
      const isStale = runtime.parts.safety.emergencyStop.state().count !== stopCount;
      const result = await runtime.ask({ ...request, text, unsure: unsure || isStale });
      const isPin = setting.question?.kind === "approval" && setting.question.wantsPin;
      const answer = { transcript: isPin ? "[PIN]" : text, ...result };
      // What was done must be reported even if it cannot be spoken.
      const sound = speaks ? await mouth.speakWhole(result.reply).catch(messageOf) : undefined;
      if (typeof sound === "string") return { ...answer, audioProblem: sound };
      return { ...answer, audio: sound && writeWav(sound).toString("base64") };
    } finally {
      this.clipCount--;
    }
  }

  private async tell(text: string): Promise<void> {
    const { config, runtime } = this;
    if (this.loop) return this.loop.tell(text);
    if (config.microphone !== "none") {
      this.untold = [...this.untold, text].slice(-untoldMax);
      return;
    }
    const onOutcome = (problem: string | undefined) => reportOn("speaker", problem, config, runtime);
    const models = await this.open().catch((error) => onOutcome(messageOf(error)));
    if (!models || this.stopping.signal.aborted) return;
    this.speaker ??= new Speaker({
      device: config.speaker,
      echoMs: config.echo,
      mouth: models.mouth,
      onOutcome,
    });
    await this.speaker.say(tones.listening, Promise.resolve(text));
  }

  private open() {
    this.models ??= this.fetchModels().catch((error) => {
      this.models = undefined;
      throw error;
    });
    return this.models;
  }

  private async fetchModels() {
    const { threads, microphone } = this.config;
    const { signal } = this.stopping;
    const { detector, ...needed } = voiceModels;
    for (const alias of Object.values(needed)) await fetchIfMissing(alias, { signal });
    if (microphone !== "none" && this.config.wake.length > 0) {
      await fetchIfMissing(detector, { signal }).catch((error) => {
        const problem = `Speech is found by loudness alone, which does poorly in noise. ${messageOf(error)}`;
        this.runtime.parts.log("warn", "voice", { problem });
      });
    }
    signal.throwIfAborted();
    return { ears: createEars({ threads }), mouth: createMouth({ threads }) };
  }

  private async startLoop(): Promise<void> {
    const { alerts, clock } = this.runtime.parts;
    try {
      const { ears, mouth } = await this.open();
      // In turn, as loading takes the most memory. A fault in speaking must not keep "stop" from being heard.
      if (this.config.speaker !== "none") await mouth.load().catch(() => {});
      await ears.load();
      if (this.stopping.signal.aborted) return;
      this.loop = new VoiceLoop(this.config, this.runtime, ears, mouth);
      for (const text of this.untold.splice(0)) this.loop.tell(text);
      alerts.clear("voice", "Voice works again.");
    } catch (error) {
      if (this.stopping.signal.aborted) return;
      alerts.raise("voice", `Voice is not working. ${messageOf(error)}`);
      this.cancelRetry = clock.after(retryMs, () => void this.startLoop());
    }
  }
}
