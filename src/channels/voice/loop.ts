/** Wake, hear, act, answer: the conversation at one microphone and its speaker. */
import { elapsedMs } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import type { Runtime } from "../../harness/runtime.js";
import { type Language, yesOrNo } from "../../language/index.js";
import { setInput } from "../../tools/calls.js";
import type { Arbiter } from "../../voice/arbiter.js";
import type { AudioInput } from "../../voice/audio/device.js";
import { tones } from "../../voice/audio/tones.js";
import { Listener, type SpeechSpan } from "../../voice/listener.js";
import { Microphone } from "../../voice/microphone.js";
import type { Transcript } from "../../voice/recognition/judge.js";
import { isStopPhrase } from "../../voice/recognition/recognise.js";
import type { Recogniser } from "../../voice/recognition/recogniser.js";
import type { VoiceConfig } from "./config.js";
import { speechContextOf } from "./context.js";
import type { Station } from "./stations.js";

/** What all the loops of a site have in common. */
interface Shared {
  config: VoiceConfig;
  runtime: Runtime;
  recogniser: Recogniser;
  stations: Station[];
  arbiter: Arbiter;
}

const session = "voice";

export class VoiceLoop {
  private readonly listener: Listener;
  private readonly microphone: Microphone;
  private answersUnderWay = 0;
  private closed = false;

  constructor(
    private readonly station: Station,
    private readonly input: AudioInput,
    private readonly shared: Shared,
  ) {
    const { config, runtime, recogniser, stations, arbiter } = shared;
    const { clock, language } = runtime.parts;
    const { speaker, caller } = station;
    const endWith = async (text?: string) => {
      await speaker?.say(tones.done, text === undefined ? undefined : Promise.resolve(text));
      this.endIfIdle();
    };
    this.listener = new Listener({
      ...{ recogniser, silenceMs: config.silence, pauseMs: config.pause },
      context: () => speechContextOf(runtime, { caller, area: station.areaId(), session }, config.wake),
      on: {
        wake: () => this.listen(),
        nearlySaid: (heard) => this.closed || speaker?.getReady(likelyReply(heard, language)),
        said: (heard, span) => void this.answer(heard, span),
        hush: () => speaker?.hush(),
        tooLong: () => void endWith("That was too long, so nothing was changed."),
        gaveUp: () => void endWith(),
      },
    });
    const others = stations.filter((other) => other !== station);
    this.microphone = new Microphone({
      ...{ input, clock, recogniser, listener: this.listener },
      ownSound: () => speaker?.ownSound(),
      soundElsewhere: () => others.flatMap((other) => other.speaker?.ownSound() || []).join(" "),
      onWoke: () => this.listen({ hasTone: false }),
      onOutcome: (problem) => {
        station.reportInput(problem);
        if (problem) input.setConversing?.(false);
        else this.log("ready");
      },
    });
    arbiter.add(this.listener);
    warmUp(language);
    this.microphone.open();
  }

  /** A satellite that has woken by itself plays its own sound, and the command may already have begun. */
  listen({ hasTone = true } = {}): void {
    this.input.setConversing?.(true);
    this.station.speaker?.hush();
    if (hasTone) void this.station.speaker?.say(tones.listening);
    this.listener.listen();
    this.log("listening");
  }

  close(): Promise<void> {
    this.closed = true;
    this.input.setConversing?.(false);
    return this.microphone.close();
  }

  /** The listener does not wait for this, so that it hears "stop" while a turn runs. */
  private async answer(heard: Transcript, span: SpeechSpan): Promise<void> {
    const heardAtMs = this.microphone.frameAtMs;
    this.answersUnderWay++;
    const granted = await this.shared.arbiter.decide(this.listener, heard, span);
    if (granted && !this.closed) await this.takeTurn(granted, heardAtMs);
    this.answersUnderWay--;
    this.endIfIdle();
  }

  private async takeTurn({ text, unsure }: Transcript, heardAtMs: number): Promise<void> {
    const { runtime } = this.shared;
    const { speaker, caller } = this.station;
    this.input.setConversing?.(true);
    if (isStopPhrase(text)) speaker?.hush();
    const turn = runtime
      .ask({ text, unsure, caller, session, area: this.station.areaId() })
      .catch((error) => ({ reply: messageOf(error), asks: undefined }));
    const reply = turn.then((result) => result.reply);
    const onFirstSound = () => this.log("speaking", { ms: elapsedMs(runtime.parts.clock, heardAtMs) });
    const wasSaid = (await speaker?.say(tones.done, reply, onFirstSound)) ?? true;
    const { asks } = await turn;
    if (this.closed || !wasSaid) return;
    if (asks) this.listen();
    else this.log("answered");
  }

  private endIfIdle(): void {
    if (this.answersUnderWay === 0 && !this.listener.isInvited) this.input.setConversing?.(false);
  }

  private log(state: string, details?: object): void {
    this.shared.runtime.parts.log("info", "voice", { state, caller: this.station.caller.id, ...details });
  }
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

/** What the reply would be if every device confirmed. It is only synthesised ahead: what is played is the turn's own reply. */
function likelyReply({ understanding, unsure }: Transcript, language: Language): string | undefined {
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
