/** The people of the soak: fifty sessions that keep talking, a dashboard, and one caller who asks far too much. */
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { secondMs } from "../../src/core/duration.js";
import { messageOf } from "../../src/core/errors.js";
import type { TurnResult } from "../../src/index.js";
import { seededRandom } from "../firmware/noise.js";
import type { RunningBridle } from "../firmware/running-bridle.js";
import { nowMs, type Runs, runMs } from "./runs.js";
import { pump, sensorCount, sessionCount, tokenOf } from "./site.js";

const thinkingMs = 5 * secondMs;
const burstRequests = 200;
const forRun = `for ${runMs / secondMs} seconds`;

export class Load {
  turns = 0;
  modelTurns = 0;
  /** A reload cancels turns and closes connections, so what overlaps one may fail. */
  reloadingUntilMs = 0;
  readonly busyMs: number[] = [];
  /** For each burst, how many of its requests were shed. */
  readonly shed: number[] = [];
  /** Answers that were neither a turn nor a plain "busy". */
  readonly wrong: string[] = [];

  constructor(
    private readonly bridle: RunningBridle,
    private readonly signal: AbortSignal,
  ) {}

  async run(misters: Runs, cellar: Runs): Promise<void> {
    await Promise.all([
      ...Array.from({ length: sessionCount }, (_, index) => this.converse(index + 1, misters)),
      this.every(
        secondMs / 2,
        () => !cellar.isOn(pump) && this.ask(1, "cellar", `run the sump pump ${forRun}`),
      ),
      this.every(6 * secondMs, (count) =>
        this.ask(
          sessionCount + 2,
          "wishes",
          count % 2
            ? `what was the highest row ${(count % sensorCount) + 1} humidity in the past 2 minutes`
            : `aisle ${count} is so gloomy, I could do with the lantern`,
        ),
      ),
      this.every(30 * secondMs, () => this.overload()),
      this.every(10 * secondMs, () => this.watchDashboard()),
    ]);
  }

  private async converse(row: number, misters: Runs): Promise<void> {
    const random = seededRandom(row);
    const anyRow = () => 1 + Math.floor(random() * sensorCount);
    const questions = [
      () => `what is the row ${anyRow()} humidity`,
      () => `is the row ${row} mister on`,
      () => `remember that tray ${anyRow()} holds the sorrel`,
      () => `what do you know about tray ${anyRow()}`,
      () => "what is scheduled?",
    ];
    await this.pause(random() * thinkingMs);
    await this.every(thinkingMs, (count) => {
      const mayRun = count % 2 === 0 && !misters.isOn(`mister${row}`);
      const question = questions[Math.floor(random() * questions.length)]?.() ?? "";
      // New names keep coming, so that whatever is kept for each session would show.
      const session = `talk${Math.floor(count / 4)}`;
      return this.ask(row, session, mayRun ? `run the row ${row} mister ${forRun}` : question);
    });
  }

  private async overload(): Promise<void> {
    const startedMs = nowMs();
    const answers = await Promise.all(
      Array.from({ length: burstRequests }, (_, index) =>
        this.ask(sessionCount + 1, `burst${index}`, "is the lantern on"),
      ),
    );
    if (startedMs >= this.reloadingUntilMs)
      this.shed.push(answers.filter((answer) => answer === "busy").length);
  }

  private async watchDashboard(): Promise<void> {
    const stream = (await this.bridle.send("/v1/live")).on("error", () => {}).resume();
    await this.pause(3 * secondMs);
    stream.destroy();
  }

  private async ask(caller: number, session: string, text: string): Promise<"busy" | undefined> {
    const startedMs = nowMs();
    const response = await this.bridle.send("/v1/ask", { text, session }, tokenOf(caller));
    const answer = (await json(response)) as Partial<TurnResult> & { code?: string };
    if (startedMs < this.reloadingUntilMs) return undefined;
    if (response.statusCode === 429 && answer.code === "busy") {
      this.busyMs.push(nowMs() - startedMs);
      return "busy";
    }
    if (response.statusCode !== 200 || !answer.reply || answer.stopReason === "timeout")
      this.wrong.push(`"${text}" got ${response.statusCode} ${JSON.stringify(answer)}`);
    this.turns++;
    if (answer.route === "model" && answer.stopReason !== "error") this.modelTurns++;
    return undefined;
  }

  private async every(pauseMs: number, work: (count: number) => unknown): Promise<void> {
    for (let count = 0; !this.signal.aborted; count++) {
      const startedMs = nowMs();
      try {
        await work(count);
      } catch (error) {
        if (startedMs >= this.reloadingUntilMs) this.wrong.push(messageOf(error));
      }
      await this.pause(pauseMs);
    }
  }

  private async pause(ms: number): Promise<void> {
    await setTimeout(ms, undefined, { signal: this.signal }).catch(() => {});
  }
}
