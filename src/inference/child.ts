/** The parent's side of a child process for heavy or native work. `serve.ts` is the other side. */

import { type ChildProcess, fork } from "node:child_process";
import { writeFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { getPriority, setPriority } from "node:os";
import { BridleError } from "../core/errors.js";
import { cpuWaitMs } from "./cpu-wait.js";
import type { ChildMessage, ParentMessage } from "./serve.js";

export interface CallOptions<Progress> {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface ChildOptions {
  scriptPath: string;
  /** How errors name it, such as "The model's process". */
  label: string;
  /** A child that has work and says nothing for this long is taken to be hung, and is killed. */
  silenceMaxMs: number;
  /** While it has no work, it does not keep the parent alive. */
  isBackground?: boolean;
  /** It gives freed memory back at once, which slows work that keeps taking large buffers. */
  isLean?: boolean;
}

/** Left to itself, glibc keeps the tens of megabytes that loading a model has freed. */
const leanMalloc = { MALLOC_ARENA_MAX: "1", MALLOC_MMAP_THRESHOLD_: String(128 * 1_024) };
const extraNiceness = 10;
/** A child that was kept from the CPU is given this many more spells of silence. */
const reprievesMax = 9;
const stderrTailChars = 300;

export class Child {
  /** Resolves with the cause once the process is gone. */
  readonly exited: Promise<string>;
  private readonly process: ChildProcess;
  private readonly calls = new Map<number, (message: ChildMessage) => void>();
  private nextId = 0;
  private watchdog?: NodeJS.Timeout;
  private excusedMs = 0;
  private cause?: string;
  private gone = false;

  constructor(private readonly options: ChildOptions) {
    this.process = fork(options.scriptPath, {
      execArgv: ["--max-semi-space-size=1", "--expose-gc"],
      env: { ...(options.isLean && leanMalloc), ...process.env },
      stdio: ["ignore", "ignore", "pipe", "ipc"],
      serialization: "advanced",
    });
    if (this.pid !== undefined) yieldToParent(this.pid);
    let stderr = "";
    this.process.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-stderrTailChars * 10);
    });
    this.process.on("message", (message: ChildMessage) => {
      this.calls.get(message.id)?.(message);
      if (message.type !== "progress") this.calls.delete(message.id);
      this.watch();
    });
    this.exited = new Promise<string>((resolve) => {
      this.process.on("error", (error) => resolve(`could not run (${error.message})`));
      this.process.on("close", (code, signal) => {
        const said = stderr.match(/^.*error.*$/im)?.[0].slice(0, stderrTailChars);
        resolve(this.cause ?? `stopped (${signal ?? `exit code ${code}`}${said ? `: ${said}` : ""})`);
      });
    }).then((cause) => this.failCalls(cause));
  }

  get pid(): number | undefined {
    return this.process.pid;
  }

  /** The child answers calls one at a time. An abort rejects at once and tells the child to stop. */
  call<Result, Progress = unknown>(request: unknown, options: CallOptions<Progress> = {}): Promise<Result> {
    const { signal, onProgress } = options;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.gone) throw new BridleError("model_unavailable", `${this.options.label} ${this.cause}.`);
      const id = this.nextId++;
      const abort = () => {
        this.send({ type: "abort", id });
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", abort, { once: true });
      this.calls.set(id, (message) => {
        if (message.type === "progress") return onProgress?.(message.progress as Progress);
        signal?.removeEventListener("abort", abort);
        if (message.type === "result") resolve(message.result as Result);
        else reject(new BridleError(message.code, message.message));
      });
      this.send({ type: "call", id, request });
      if (this.calls.size === 1) this.watch();
    });
  }

  async kill(cause = "was shut down"): Promise<void> {
    this.cause ??= cause;
    this.process.ref();
    this.process.kill("SIGKILL");
    await this.exited;
  }

  private send(message: ParentMessage): void {
    // Sending fails only when the child is going, and its exit then fails the call with the cause.
    this.process.send(message, () => {});
  }

  private watch(reprieves = 0): void {
    clearTimeout(this.watchdog);
    // A call that waits has its watchdog to keep the parent alive.
    if (this.options.isBackground)
      for (const handle of [this.process, this.process.channel, this.process.stderr as Socket])
        handle?.unref();
    if (this.calls.size === 0) return;
    const { silenceMaxMs } = this.options;
    this.watchdog = setTimeout(() => {
      const waitedMs = cpuWaitMs(this.pid);
      const wasStarved = waitedMs - this.excusedMs > silenceMaxMs / 4;
      this.excusedMs = waitedMs;
      if (wasStarved && reprieves < reprievesMax) this.watch(reprieves + 1);
      else void this.kill(`hung for ${((reprieves + 1) * silenceMaxMs) / 1000} s and was stopped`);
    }, silenceMaxMs);
  }

  private failCalls(cause: string): string {
    this.gone = true;
    this.cause = cause;
    const message = `${this.options.label} ${cause}.`;
    for (const [id, settle] of this.calls) settle({ type: "error", id, code: "model_unavailable", message });
    this.calls.clear();
    this.watch();
    return message;
  }
}

/** When CPU or memory runs short, the child gives way. Where the system forbids that, it still runs. */
async function yieldToParent(pid: number): Promise<void> {
  try {
    setPriority(pid, Math.min(19, getPriority() + extraNiceness));
    if (process.platform === "linux") await writeFile(`/proc/${pid}/oom_score_adj`, "800");
  } catch {}
}
