/** One client's connection. Its requests are answered one at a time, in order. */
import type { Socket } from "node:net";
import { z } from "zod";
import { secondMs } from "../../core/duration.js";
import { BridleError, messageOf, toBridleError } from "../../core/errors.js";
import { playingRateHz, type Sound, samplesIn } from "../../voice/audio/sound.js";
import { formatOf, writeChunk } from "../../voice/wyoming/audio.js";
import { dataOf, readEvents, type WyomingEvent, writeEvent } from "../../voice/wyoming/events.js";
import { type Conversations, contextSchema } from "./conversations.js";
import { Recording } from "./recording.js";

export interface Services {
  info: object;
  conversations: Conversations;
  speak(text: string, onSound: (sound: Sound) => void): Promise<void>;
  /** Runs the work of a speech model within the client's rate. Throws `busy`. */
  admit<T>(address: string, work: () => Promise<T>): Promise<T>;
  onProblem(address: string, problem: string): void;
}

const idleMaxMs = 30 * secondMs;
/** Time for a client to read the last events before its connection is cut. */
const closingMs = 2 * secondMs;

const transcribeSchema = z.object({ language: z.string().nullish(), context: contextSchema });
const transcriptSchema = z.object({ text: z.string(), context: contextSchema });
const synthesizeSchema = z.object({ text: z.string().max(10_000) });

export class Connection {
  private recording = new Recording();
  private recordingContext: z.output<typeof contextSchema>;

  constructor(
    private readonly socket: Socket,
    private readonly address: string,
    private readonly services: Services,
  ) {}

  /** Never rejects. An error ends the connection, since Home Assistant would otherwise wait for ever. */
  async serve(): Promise<void> {
    const { socket } = this;
    const closeWhenIdle = () => setTimeout(() => socket.destroy(), idleMaxMs);
    let idle = closeWhenIdle();
    try {
      for await (const event of readEvents(socket.iterator({ destroyOnReturn: false }))) {
        clearTimeout(idle);
        await this.handle(event);
        idle = closeWhenIdle();
      }
    } catch (error) {
      if (!socket.destroyed) {
        const { message: text, code } = toBridleError(error);
        this.send("error", { text, code });
        this.services.onProblem(this.address, text);
      }
    }
    clearTimeout(idle);
    socket.end().resume();
    setTimeout(() => socket.destroy(), closingMs).unref();
  }

  /** The protocol asks that unknown events be ignored. */
  private async handle(event: WyomingEvent): Promise<void> {
    switch (event.type) {
      case "describe":
        return this.send("info", this.services.info);
      case "ping":
        return this.send("pong", { text: typeof event.data.text === "string" ? event.data.text : null });
      case "transcribe":
        return this.prepareRecording(dataOf(transcribeSchema, event));
      case "audio-start":
        this.recording = new Recording();
        return;
      case "audio-chunk":
        return this.recording.add(event);
      case "audio-stop":
        return this.transcribe();
      case "transcript":
        return this.answer(dataOf(transcriptSchema, event));
      case "synthesize":
        return this.speak(dataOf(synthesizeSchema, event).text);
    }
  }

  private prepareRecording({ language, context }: z.output<typeof transcribeSchema>): void {
    if (language && !/^en\b|^en_/i.test(language))
      throw new BridleError("bad_input", "Bridle's speech to text is for English only.");
    this.recordingContext = context;
  }

  private async transcribe(): Promise<void> {
    const { address, services, recordingContext: context } = this;
    const samples = this.recording.samples();
    this.recording = new Recording();
    this.recordingContext = undefined;
    const text =
      samples.length > 0
        ? await services.admit(address, () => services.conversations.transcribe(samples, context, address))
        : "";
    this.send("transcript", { text, language: "en", context });
  }

  private async answer({ text, context }: z.output<typeof transcriptSchema>): Promise<void> {
    try {
      const { reply, asks, stopReason } = await this.services.conversations.answer(
        text,
        context,
        this.address,
      );
      const hasFailed = !asks && ["refused", "error", "timeout"].includes(stopReason);
      if (hasFailed) this.send("not-handled", { text: reply, context });
      else this.send("handled", { text: reply, context, continue_conversation: asks !== undefined });
    } catch (error) {
      this.send("not-handled", { text: messageOf(error) });
    }
  }

  private async speak(text: string): Promise<void> {
    let hasStarted = false;
    const sendSound = (sound: Sound) => {
      if (!hasStarted) this.send("audio-start", formatOf(sound.rateHz));
      hasStarted = true;
      writeChunk(this.socket, sound);
    };
    await this.services.admit(this.address, () => this.services.speak(text, sendSound));
    // Home Assistant cannot make a file of no sound at all.
    if (!hasStarted)
      sendSound({ samples: new Float32Array(samplesIn(100, playingRateHz)), rateHz: playingRateHz });
    this.send("audio-stop");
  }

  private send(type: string, data?: object): void {
    writeEvent(this.socket, type, data);
  }
}
