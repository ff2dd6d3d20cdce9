/** Wake, hear, act, answer: the conversation at the board's own microphone and speaker. */
import type { Caller } from "../../core/caller.js";
import { elapsedMs } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import type { Report } from "../../devices/registry.js";
import type { Runtime } from "../../harness/runtime.js";
import type { Language } from "../../language/index.js";
import { yesOrNo } from "../../language/index.js";
import { setInput } from "../../tools/calls.js";
import { tones } from "../../voice/audio/tones.js";
import type { Ears } from "../../voice/hearing/ears.js";
import { isStopPhrase } from "../../voice/hearing/hear.js";
import type { Heard } from "../../voice/hearing/judge.js";
import { Listener } from "../../voice/listener.js";
import { Microphone } from "../../voice/microphone.js";
import type { Mouth } from "../../voice/speaking/mouth.js";
import { Speaker } from "../../voice/speaking/speaker.js";
import type { VoiceConfig } from "./feature.js";
import { settingOf } from "./setting.js";

const session = "voice";

export class VoiceLoop {
  private readonly caller: Caller;
  private readonly listener: Listener;
  private readonly microphone: Microphone;
  private readonly speaker: Speaker | undefined;
  private heardAtMs = 0;
  private closed = false;

  constructor(
    private readonly config: VoiceConfig,
    private readonly runtime: Runtime,
    ears: Ears,
    mouth: Mouth,
  ) {
    const { clock, registry, log } = runtime.parts;
    this.caller = { id: "microphone", role: config.role, channel: "voice" };
    if (config.speaker !== "none") {
      this.speaker = new Speaker({
        ...{ device: config.speaker, echoMs: config.echo, mouth },
        onOutcome: (problem) => reportOn("speaker", problem, config, runtime),
        onFirstSound: () => log("info", "voice", { state: "speaking", ms: elapsedMs(clock, this.heardAtMs) }),
      });
    }
    this.listener = new Listener({
      ...{ ears, silenceMs: config.silence, pauseMs: config.pause },
      setting: () => settingOf(runtime, { caller: this.caller, area: config.area, session }, config.wake),
      on: {
        wake: () => this.listen(),
        nearlySaid: (heard) =>
          this.closed || this.speaker?.getReady(likelyReply(heard, runtime.parts.language)),
        said: (heard) => void this.answer(heard),
        hush: () => this.speaker?.hush(),
        tooLong: () =>
          this.speaker?.say(tones.done, Promise.resolve("That was too long, so nothing was changed.")),
        gaveUp: () => this.speaker?.say(tones.done),
      },
    });
    this.microphone = new Microphone({
      ...{ device: config.microphone, clock, ears, listener: this.listener },
      ownSound: () => this.speaker?.ownSound(),
      onOutcome: (problem) => {
        reportOn("microphone", problem, config, runtime);
        if (!problem) log("info", "voice", { state: "ready" });
      },
    });
    warmUp(runtime.parts.language);
    this.microphone.open();
    registry.on("report", this.watchButton);
  }

  listen(): void {
    this.speaker?.hush();
    this.speaker?.say(tones.listening);
    this.listener.listen();
    this.runtime.parts.log("info", "voice", { state: "listening" });
  }

  tell(text: string): void {
    this.heardAtMs = this.runtime.parts.clock.monotonicMs();
    void this.speaker?.say(tones.listening, Promise.resolve(text));
  }

  close(): Promise<void> {
    this.closed = true;
    this.runtime.parts.registry.off("report", this.watchButton);
    this.speaker?.close();
    return this.microphone.close();
  }

  private readonly watchButton = ({ device, values, before, source }: Report): void => {
    if (device.id === this.config.button && source === "live" && values.on === true && before.on !== true)
      this.listen();
  };

  /** The listener does not wait for this, so that it hears "stop" while a turn runs. */
  private async answer({ text, unsure }: Heard): Promise<void> {
    if (this.closed) return;
    const { runtime, caller } = this;
    const { registry, log } = runtime.parts;
    this.heardAtMs = this.microphone.frameAtMs;
    if (isStopPhrase(text)) this.speaker?.hush();
    // An area that discovery has yet to bring is no reason to refuse.
    const area = this.config.area && registry.findArea(this.config.area)?.id;
    const turn = runtime
      .ask({ text, unsure, caller, session, area })
      .catch((error) => ({ reply: messageOf(error), asks: undefined }));
    const wasSaid =
      (await this.speaker?.say(
        tones.done,
        turn.then(({ reply }) => reply),
      )) ?? true;
    const { asks } = await turn;
    if (this.closed || !wasSaid) return;
    if (asks) this.listen();
    else log("info", "voice", { state: "answered" });
  }
}

export function reportOn(
  part: "microphone" | "speaker",
  problem: string | undefined,
  config: VoiceConfig,
  { parts: { alerts } }: Runtime,
): void {
  const name = `The ${part} "${config[part]}"`;
  if (problem) alerts.raise(`voice:${part}`, `${name} is not working: ${problem.replace(/\.$/, "")}.`);
  else alerts.clear(`voice:${part}`, `${name} works again.`);
}

/** Starts the reader, indexes the names and compiles the patterns, so that the first command need not. */
function warmUp(language: Language): void {
  const say = language.sayTo("");
  for (const text of [say("tryStatus"), say("tryOff", "")]) {
    void language.match(text, {});
    yesOrNo(text);
    isStopPhrase(text);
  }
}

/** What the reply would be if every device confirmed. It is only rehearsed: what is played is the turn's own reply. */
function likelyReply({ understanding, unsure }: Heard, language: Language): string | undefined {
  if (unsure || understanding?.kind !== "calls") return undefined;
  const outcomes = understanding.calls.flatMap((call) => {
    const command = call.tool === "set" ? setInput.safeParse(call.input).data : undefined;
    // The value that a relative change comes to is not known yet.
    if (!command || Object.values(command.set).some((value) => value instanceof Object)) return [];
    const result = {
      ...command,
      restoreAfterMs: command.for,
      status: "confirmed" as const,
      summary: "",
      at: "",
    };
    return { call, result };
  });
  return language.reply(outcomes, "en");
}
