/**
 * Times this board. Of the owner's config it takes only the model, the threads and which disk holds the data: the devices are
 * simulated and the database is its own, so it can run beside the service.
 */
import { mkdtempSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { voiceFeature } from "../../channels/voice/feature.js";
import { boardMemoryBytes } from "../../core/board-memory.js";
import { messageOf } from "../../core/errors.js";
import { createRuntime } from "../../create-runtime.js";
import { configuredModel } from "../../harness/assemble.js";
import type { Config } from "../../harness/config.js";
import type { Runtime } from "../../harness/runtime.js";
import { readerProcess } from "../../language/read/reader.js";
import { readWav, writeWav } from "../../voice/audio/wav.js";
import { pathsIfPresent, voiceModels } from "../../voice/models.js";
import { speechOnly } from "../../voice/recognition/frames.js";
import { createRecogniser } from "../../voice/recognition/recogniser.js";
import { createSynthesiser } from "../../voice/synthesis/synthesiser.js";
import { megabytes } from "../progress-bar.js";
import { shutdownSignal } from "../signals.js";
import { heldBytes, nearestFolder } from "./board.js";
import { inWords, timeEach } from "./timing.js";
import type { Checks, Verdict } from "./verdict.js";

const site = {
  model: "none",
  links: { bench: { type: "sim" } },
  devices: { lamp: { kind: "light", name: "Bench Lamp" } },
};
const plainSentences = Array.from(
  { length: 20 },
  (_, index) => `turn ${index % 2 ? "off" : "on"} the bench lamp`,
);
/** On and off in turn. None is an exact form, and none comes twice, since the reader keeps its answers. */
const freeSentences = [
  "I'd like to have the bench lamp on now",
  "we are finished, so shut the bench lamp off",
  "go ahead and get the bench lamp switched on",
  "I want that bench lamp turned off again",
  "would you mind putting the bench lamp back on",
  "time to get the bench lamp switched off",
];

/** Above these, an owner would notice the wait. */
const slowMs = { sync: 50, command: 250, reader: 1_000, model: 5_000, speech: 2_000 };
/** What must be free before a part is loaded, so that timing it takes nothing from a running service. */
const roomBytes = { model: 350e6, speech: 250e6 };

export async function withSpeedChecks<T>(config: Config, use: (checks: Checks) => Promise<T>): Promise<T> {
  const trial = new SpeedTrial(config);
  shutdownSignal().addEventListener("abort", () => {
    trial.removeFolder();
    process.exit(130);
  });
  try {
    return await use(trial.checks);
  } finally {
    await trial.stop();
  }
}

class SpeedTrial {
  readonly checks: Checks = {
    disk: () => this.timeDisk(),
    command: () => this.timeCommand(),
    reader: () => this.timeReader(),
    model: () => this.timeModel(),
    speech: () => this.timeSpeech(),
    memory: () => this.addUpMemory(),
  };
  private scratch?: string;
  private runtime?: Runtime;
  private readonly bytesByPart = new Map<string, number>();

  constructor(private readonly config: Config) {}

  async stop(): Promise<void> {
    await this.runtime?.stop();
    this.removeFolder();
  }

  removeFolder(): void {
    if (this.scratch) rmSync(this.scratch, { recursive: true, force: true });
  }

  private folder(): string {
    const parent = nearestFolder(this.config.data);
    try {
      this.scratch ??= mkdtempSync(join(parent, ".speed-"));
      return this.scratch;
    } catch (error) {
      throw new Error(
        `Cannot write to ${parent} (${messageOf(error)}). Run this as the user that Bridle runs as.`,
      );
    }
  }

  private async timeDisk(): Promise<Verdict[]> {
    const file = await open(join(this.folder(), "pages"), "a");
    const pages = Array.from({ length: 30 }, () => Buffer.alloc(4_096, 1));
    const { usualMs } = await timeEach(pages, (page) => file.write(page).then(() => file.sync())).finally(
      () => file.close(),
    );
    const text = `Saving to disk takes ${inWords(usualMs)}. A command does that three times.`;
    return [judge(text, usualMs > slowMs.sync, 'Put "data" on a faster card or an SSD.')];
  }

  private async timeCommand(): Promise<Verdict[]> {
    const { usualMs } = await this.timeTurns(plainSentences);
    this.weigh("Bridle itself", process.pid);
    const text = `A plain command takes ${inWords(usualMs)}.`;
    return [
      judge(
        text,
        usualMs > slowMs.command,
        "If the disk is not the cause, see what else keeps the board busy.",
      ),
    ];
  }

  private async timeReader(): Promise<Verdict[]> {
    const { usualMs, firstMs } = await this.timeTurns(freeSentences);
    this.weigh("the reader", readerProcess.pid);
    const text = `A command in your own words takes ${inWords(usualMs)}, and the first one ${inWords(firstMs)}.`;
    return [judge(text, usualMs > slowMs.reader, "See what else keeps the board busy.")];
  }

  private async timeTurns(sentences: string[]) {
    if (!this.runtime) {
      this.runtime = await createRuntime({ config: { ...site, data: this.folder() } });
      await this.runtime.start();
    }
    const { runtime } = this;
    return timeEach(sentences, async (sentence) => {
      const { actions, reply } = await runtime.ask(sentence);
      if (actions[0]?.status !== "confirmed") throw wrongResult(sentence, reply);
    });
  }

  private async timeModel(): Promise<Verdict[]> {
    const model = await configuredModel(this.config);
    if (!model) return [["ok", "The model is switched off."]];
    const { state, detail } = model.status();
    if (state === "missing") return [["warn", `Not timed. ${detail}`]];
    if (process.availableMemory() < roomBytes.model) return [noRoom(roomBytes.model)];
    try {
      const { usualMs, firstMs } = await timeEach(freeSentences, async (utterance, index) => {
        const { line } = await model.propose({ utterance, signal: new AbortController().signal });
        if (model.tuned && !line.startsWith(index % 2 ? "off " : "on ")) throw wrongResult(utterance, line);
      });
      this.weigh("the model", model.pid());
      const text = `A sentence that needs the model takes ${inWords(usualMs)} more, or ${inWords(firstMs)} if the model must load first.`;
      return [
        judge(text, usualMs > slowMs.model, 'With "model: none", Bridle asks you where it is in doubt.'),
      ];
    } finally {
      await model.close();
    }
  }

  /** Bridle says commands into memory and then hears them, so no speaker or microphone is opened. */
  private async timeSpeech(): Promise<Verdict[]> {
    const missing = Object.values(voiceModels).filter((alias) => !pathsIfPresent(alias));
    const voice = this.config.features.get(voiceFeature);
    if (missing.length > 0) {
      return [
        voice ? ["warn", `Not timed. Run: bridle models pull ${missing.join(" ")}`] : ["ok", "Voice is off."],
      ];
    }
    if (process.availableMemory() < roomBytes.speech) return [noRoom(roomBytes.speech)];

    const clips: Float32Array[] = [];
    const synthesiser = createSynthesiser({ threads: voice?.threads });
    const speaking = await timeEach(["on", "off", "up", "down"], async (way) => {
      const sound = await synthesiser.speakWhole(`Please turn the bench lamp ${way}.`);
      if (sound) clips.push(readWav(writeWav(sound)));
      this.weigh("speaking", synthesiser.pid());
    }).finally(synthesiser.close);

    const recogniser = createRecogniser({ threads: voice?.threads });
    const hearing = await timeEach(clips, async (clip) => {
      const [best] = await recogniser.transcribe(
        speechOnly(await recogniser.findSpeech(clip)),
        ["Bench Lamp"],
        "quick",
      );
      if (!/turn|lamp/i.test(best?.text ?? "")) throw wrongResult("the bench lamp", best?.text ?? "");
      this.weigh("hearing", recogniser.pid());
    }).finally(recogniser.close);

    const text = `Hearing a short command takes ${inWords(hearing.usualMs)}, and making a spoken reply ${inWords(speaking.usualMs)}.`;
    const isSlow = Math.max(hearing.usualMs, speaking.usualMs) > slowMs.speech;
    return [judge(text, isSlow, 'If the board has cores to spare, raise "voice.threads".')];
  }

  private addUpMemory(): Verdict[] {
    const parts = [...this.bytesByPart];
    const board = `The board has ${megabytes(boardMemoryBytes())}.`;
    if (parts.length === 0) return [["ok", board]];
    const totalBytes = parts.reduce((sum, [, bytes]) => sum + bytes, 0);
    const list = parts.map(([part, bytes]) => `${megabytes(bytes)} for ${part}`).join(", ");
    const text = `Together they take ${megabytes(totalBytes)}: ${list}. ${board}`;
    return [judge(text, totalBytes > 0.8 * boardMemoryBytes(), 'Do without voice, or set "model: none".')];
  }

  private weigh(part: string, pid: number | undefined): void {
    const bytes = heldBytes(pid);
    if (bytes) this.bytesByPart.set(part, bytes);
  }
}

function judge(text: string, isPoor: boolean, fix: string): Verdict {
  return isPoor ? ["warn", `${text} ${fix}`] : ["ok", text];
}

function noRoom(neededBytes: number): Verdict {
  const free = megabytes(process.availableMemory());
  return [
    "warn",
    `Not timed: it needs ${megabytes(neededBytes)}, and ${free} are free. If Bridle is running, stop it and try again.`,
  ];
}

function wrongResult(sentence: string, result: string): Error {
  return new Error(`"${sentence}" came out as "${result}". Run: bridle doctor`);
}
