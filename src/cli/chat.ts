import { clearLine, createInterface, cursorTo, type Interface } from "node:readline";
import { styleText } from "node:util";
import { ownerLink } from "../channels/dashboard/pairing.js";
import { httpFeature } from "../channels/http/feature.js";
import { voiceFeature } from "../channels/voice/feature.js";
import type { Caller } from "../core/caller.js";
import { messageOf } from "../core/errors.js";
import type { Runtime } from "../harness/runtime.js";
import type { ModelProgress } from "../llm/provider.js";
import type { LogEvent } from "../observability/event-log.js";
import { toldIn } from "../observability/messages.js";
import { sessionId } from "../sessions/sessions.js";
import { devicesTable } from "./devices.js";
import { eventInWords } from "./event-words.js";
import { printable } from "./options.js";
import { withBoundedLines } from "./piped-lines.js";
import { createProgressBar } from "./progress-bar.js";

const caller: Caller = { id: "owner", role: "owner", channel: "terminal" };
const session = "terminal";
const labels: Record<string, string> = {
  matched: "reader",
  proposed: "model",
  intent: "gate",
  action: "device",
  alert: "alert",
  link: "link",
};
const help = `Say what you want, or:
  /devices         list the devices       /approve [ID]   list or approve what is waiting
  stop             end what you started   /deny ID        turn it down
  stop everything  the emergency stop     /resume         release the emergency stop
  /quit            send running outputs safe, and exit
  /pair            a link and a QR code that sign a browser in to the dashboard`;

/** The prompt of `bridle run`. Lines that are piped in are answered too, one at a time. */
export class Chat {
  readonly isOnTerminal = Boolean(process.stdin.isTTY && process.stdout.isTTY);
  private input: NodeJS.ReadableStream | undefined;
  private lines: Interface | undefined;
  private runtime: Runtime | undefined;
  private modelSettled: Promise<unknown> = Promise.resolve();
  private backlog: Promise<void> = Promise.resolve();
  private closed = false;
  /** On a terminal the bar stands in the prompt, so that plain commands can be typed meanwhile. */
  private readonly bar = createProgressBar({
    isTTY: true,
    columns: 60,
    write: (text: string) => this.setPrompt(text.slice(text.indexOf("K") + 1)),
  });

  attach(runtime: Runtime, url: string | undefined, modelSettled: Promise<void>): void {
    this.runtime = runtime;
    this.modelSettled = modelSettled.then(() => this.bar.finish());
    if (this.lines) return;
    this.input = this.isOnTerminal ? process.stdin : withBoundedLines(process.stdin);
    this.lines = createInterface({
      input: this.input,
      output: this.isOnTerminal ? process.stdout : undefined,
    });
    this.lines.on("line", (line) => {
      // Someone at a terminal must be able to say "stop" while a turn runs.
      if (this.isOnTerminal) void this.answer(line);
      else this.answerInTurn(line);
    });
    if (!this.isOnTerminal) return;
    this.lines.once("close", () => this.quit());
    const count = runtime.parts.registry.devices().length;
    this.say(
      `Bridle is running "${runtime.config.name}" with ${count} devices. Dashboard and API: ${url}. Type /help for help.`,
    );
    void this.answer("/pair");
  }

  show(event: LogEvent): void {
    const { type, data } = event;
    const told = toldIn(event);
    const bell = this.isOnTerminal ? "\u0007" : "";
    if (told !== undefined) this.say(styleText("bold", printable(told)) + bell);
    if (told !== undefined || !this.isOnTerminal) return;
    if (type === "model")
      this.say(
        styleText("dim", data.problem ? `${data.problem} Plain commands still work.` : "The model is ready."),
      );
    if (!labels[type] || (type === "link" && data.connected && !this.lines)) return;
    const line = printable(`  ${labels[type].padEnd(6)} ${eventInWords(event)}`);
    this.say(styleText(type === "alert" && data.state !== "cleared" ? "yellow" : "dim", line));
  }

  showProgress(progress: ModelProgress): void {
    this.bar.update(progress);
  }

  close(): void {
    this.closed = true;
    this.lines?.close();
    process.stdin.destroy();
    if (this.isOnTerminal) process.stdout.write("\n");
  }

  /** Reads no further while lines wait, so that a long file is never all in memory. */
  private answerInTurn(line: string): void {
    this.input?.pause();
    const backlog = this.backlog.then(async () => {
      await this.answer(line);
      if (this.backlog === backlog) this.input?.resume();
    });
    this.backlog = backlog;
  }

  private async answer(line: string): Promise<void> {
    const { runtime } = this;
    if (!runtime || this.closed) return;
    try {
      if (line.trim() === "") {
        if (this.isOnTerminal && runtime.feature(voiceFeature)?.listen()) this.say("Listening.");
        else this.lines?.prompt();
      } else if (line.trim() === "/pair") this.say(await this.invite(runtime));
      else
        this.say(
          printable(await (line.startsWith("/") ? this.obey(line, runtime) : this.ask(line, runtime))),
        );
    } catch (error) {
      this.say(printable(messageOf(error)));
    }
  }

  private async ask(text: string, runtime: Runtime): Promise<string> {
    const { safety, model } = runtime.parts;
    const stopCount = safety.emergencyStop.state().count;
    const result = await runtime.ask({ text, caller, session });
    const isComing = ["fetching", "loading"].includes(model?.status().state ?? "");
    if (!isComing || result.route !== "none" || result.stopReason !== "error") return result.reply;
    this.say(
      "That needs the model, which is on its way. I will try it then, unless you say something else first.",
    );
    await this.modelSettled;
    const latest = runtime.parts.sessions.transcript(sessionId(caller, session), 1)[0]?.run;
    if (latest !== result.runId || safety.emergencyStop.state().count !== stopCount)
      return `I have dropped "${text}".`;
    return (await runtime.ask({ text, caller, session })).reply;
  }

  /** Whoever has the link is the owner, so it goes only to a terminal, and never where a log may be kept. */
  private async invite(runtime: Runtime): Promise<string> {
    const url = runtime.feature(httpFeature)?.url;
    if (!this.isOnTerminal || !url)
      return "A sign-in link is shown only at a terminal. Use: bridle pair NAME";
    return (await import("./pair.js")).invitation(ownerLink(runtime, url), "owner");
  }

  private async obey(line: string, runtime: Runtime): Promise<string> {
    const [command, id] = line.trim().split(/\s+/);
    if (command === "/devices") return devicesTable(runtime.devices());
    if (command === "/stop") return (await runtime.emergencyStop(caller)).summary;
    if (command === "/resume") return runtime.releaseStop(caller).summary;
    if (command === "/quit" || command === "/exit") {
      this.quit();
      return "Shutting down.";
    }
    if (command !== "/approve" && command !== "/deny") {
      const { skills, talk } = runtime.parts.supplied;
      return (command === "/model" ? talk : skills) && command !== "/help" ? this.ask(line, runtime) : help;
    }
    if (id === undefined) {
      const waiting = runtime.parts.approvals
        .pending()
        .map((approval) => `${approval.id}  ${approval.caller.id}: ${approval.summary}`);
      return waiting.join("\n") || "Nothing is waiting for approval.";
    }
    const { status, reason } = await runtime.approve(id, command === "/approve", caller);
    return reason ?? `Approved: ${status}.`;
  }

  private quit(): void {
    if (!this.closed) process.kill(process.pid, "SIGINT");
    this.closed = true;
  }

  private setPrompt(progress: string): boolean {
    if (!this.isOnTerminal || this.closed) return true;
    this.lines?.setPrompt(progress ? `${styleText("dim", progress)} > ` : "> ");
    this.lines?.prompt(true);
    return true;
  }

  private say(text: string): void {
    if (this.isOnTerminal) {
      cursorTo(process.stdout, 0);
      clearLine(process.stdout, 0);
    }
    console.log(text);
    if (this.isOnTerminal && !this.closed) this.lines?.prompt(true);
  }
}
