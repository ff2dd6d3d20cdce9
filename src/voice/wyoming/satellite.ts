/** A Wyoming satellite as a microphone and a speaker. Bridle connects to it, as Home Assistant would. */
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { secondMs } from "../../core/duration.js";
import { messageOf, systemCodeOf } from "../../core/errors.js";
import type { AudioInput, AudioOutput, AudioStream, Player, RecordingEvents } from "../audio/device.js";
import { durationMsOf, playingRateHz } from "../audio/sound.js";
import { createChunkReader, formatOf, writeChunk } from "./audio.js";
import { dataOf, readEvents, writeEvent } from "./events.js";

/** Every version of satellite answers `describe`, and only some answer `ping`. */
const describeEveryMs = 5 * secondMs;
const silentMaxMs = 15 * secondMs;
/** Sound that has been sent cannot be called back, so no more than this is sent ahead of its time. */
const sentAheadMs = 500;
/** Sound ends this much later there, as it crosses the network and waits for a player to start. */
const playingLagMs = 300;
const chunkSamples = 2_048;

const infoSchema = z.object({ satellite: z.object({ area: z.string().nullish() }).nullish() });

const causes: Record<string, string> = {
  ECONNREFUSED: "nothing listens at its address",
  ENOTFOUND: "its host name is not known",
  EHOSTUNREACH: "its host cannot be reached",
};
const closedByPeer = "it closed the connection, as it does while another server uses it";

export class Satellite implements AudioInput, AudioOutput {
  /** The room that it says it is in. */
  area: string | undefined;
  /** Set once it has said that it is a satellite. */
  private socket: Socket | undefined;
  private isConversing = false;

  constructor(private readonly address: { host: string; port: number }) {}

  get isConnected(): boolean {
    return this.socket !== undefined;
  }

  record(on: RecordingEvents): AudioStream {
    const socket = connect({ host: this.address.host, port: this.address.port, noDelay: true });
    return { ended: this.follow(socket, on), kill: () => void socket.destroy() };
  }

  /**
   * A satellite that streams only when woken goes on until it gets a transcript. That is held back to the end of the
   * conversation, so that an answer to a question, or a "stop" during the reply, needs no wake word.
   */
  setConversing(isConversing: boolean): void {
    if (!this.socket || isConversing === this.isConversing) return;
    this.isConversing = isConversing;
    if (isConversing) writeEvent(this.socket, "detection");
    else writeEvent(this.socket, "transcript", { text: "" });
  }

  play(): Player {
    const { socket } = this;
    const killed = new AbortController();
    let sending = Promise.resolve();
    /** When the sound sent so far will have been played. */
    let playedAtMs: number | undefined;
    let end: (problem: string | undefined) => void;
    const ended = new Promise<string | undefined>((resolve) => {
      end = resolve;
    });
    const waitUntil = (atMs: number) =>
      sleep(Math.max(0, atMs - performance.now()), undefined, { signal: killed.signal }).catch(() => {});
    const send = async (samples: Float32Array) => {
      for (let at = 0; at < samples.length && socket; at += chunkSamples) {
        if (playedAtMs !== undefined) await waitUntil(playedAtMs - sentAheadMs);
        if (killed.signal.aborted) return;
        if (playedAtMs === undefined) writeEvent(socket, "audio-start", formatOf(playingRateHz));
        const sound = { samples: samples.subarray(at, at + chunkSamples), rateHz: playingRateHz };
        writeChunk(socket, sound);
        playedAtMs = Math.max(playedAtMs ?? 0, performance.now()) + durationMsOf(sound);
      }
    };
    let isFinished = false;
    const finish = () => {
      if (isFinished) return;
      isFinished = true;
      void sending.then(async () => {
        if (socket && playedAtMs !== undefined) writeEvent(socket, "audio-stop");
        if (playedAtMs !== undefined) await sleep(Math.max(0, playedAtMs + playingLagMs - performance.now()));
        end(undefined);
      });
    };
    return {
      ended,
      finish,
      write(samples) {
        sending = sending.then(() => send(samples));
      },
      kill() {
        killed.abort();
        finish();
      },
    };
  }

  /** Resolves with why the connection ended. */
  private async follow(socket: Socket, on: RecordingEvents): Promise<string> {
    const silence = setTimeout(
      () => socket.destroy(new Error(`it has not answered for ${silentMaxMs / secondMs} seconds`)),
      silentMaxMs,
    );
    const describing = setInterval(() => writeEvent(socket, "describe"), describeEveryMs);
    const readChunk = createChunkReader();
    // In this order, a satellite that serves another hangs up before it describes itself.
    writeEvent(socket, "run-satellite");
    writeEvent(socket, "describe");
    try {
      for await (const event of readEvents(socket)) {
        silence.refresh();
        if (event.type === "audio-chunk") on.samples(readChunk(event));
        else if (event.type === "ping") writeEvent(socket, "pong", { text: event.data.text });
        else if (event.type === "audio-stop") on.gap(false);
        else if (event.type === "run-pipeline") {
          this.isConversing = event.data.start_stage === "asr";
          on.gap(this.isConversing);
        } else if (event.type === "info") {
          const { satellite } = dataOf(infoSchema, event);
          if (!satellite) return "it is a Wyoming service, but no satellite";
          this.area = satellite.area ?? undefined;
          const isNew = !this.socket;
          this.socket = socket;
          if (isNew) on.ready();
        }
      }
      return closedByPeer;
    } catch (error) {
      const code = systemCodeOf(error) ?? "";
      return code === "ECONNRESET" ? closedByPeer : (causes[code] ?? messageOf(error));
    } finally {
      clearTimeout(silence);
      clearInterval(describing);
      this.socket = undefined;
      this.isConversing = false;
    }
  }
}
