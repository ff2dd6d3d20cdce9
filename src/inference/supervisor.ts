/** Keeps a model's child process: loads it on demand, restarts it with back-off, unloads it when idle. */
import { BridleError, messageOf } from "../core/errors.js";
import { type CallOptions, Child, type ChildOptions } from "./child.js";

export interface SupervisorOptions extends ChildOptions {
  /** The first call to each new process. The process is ready once it has answered. */
  loadRequest: unknown;
  idleUnloadMs?: number;
}

export interface SupervisorStatus {
  state: "unloaded" | "loading" | "ready" | "crashed";
  detail?: string;
}

/** The wait after the first, second and later failures in a row. */
const restartDelaysMs = [0, 1_000, 5_000, 30_000, 300_000];

export class Supervisor {
  status: SupervisorStatus = { state: "unloaded" };
  private current?: { child: Child; loaded: Promise<Child> };
  private failures = 0;
  private restartTimer?: NodeJS.Timeout;
  private idleTimer?: NodeJS.Timeout;
  private activeCalls = 0;
  private closed = false;

  constructor(private readonly options: SupervisorOptions) {}

  get pid(): number | undefined {
    return this.current?.child.pid;
  }

  /** Rejects at once while a restart is being held back. */
  async load(): Promise<Child> {
    if (this.closed) throw new BridleError("model_unavailable", `${this.options.label} was shut down.`);
    if (this.restartTimer && this.failures > 1) {
      throw new BridleError("model_unavailable", `${this.status.detail} Bridle will try it again shortly.`);
    }
    this.current ??= this.start();
    return this.current.loaded;
  }

  async call<Result, Progress = unknown>(request: unknown, options: CallOptions<Progress> = {}) {
    options.signal?.throwIfAborted();
    this.activeCalls++;
    try {
      const child = await unlessAborted(this.load(), options.signal);
      const result = await child.call<Result, Progress>(request, options);
      this.failures = 0;
      return result;
    } finally {
      this.activeCalls--;
      this.unloadWhenIdle();
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.unload();
  }

  private start() {
    this.clearTimers();
    this.status = { state: "loading" };
    const child = new Child(this.options);
    void child.exited.then((cause) => this.fail(child, cause));
    const loaded = child.call(this.options.loadRequest).then(
      () => {
        if (this.current?.child === child) this.status = { state: "ready" };
        this.unloadWhenIdle();
        return child;
      },
      async (error) => {
        this.fail(child, messageOf(error));
        await child.kill();
        throw new BridleError("model_unavailable", messageOf(error));
      },
    );
    return { child, loaded };
  }

  private fail(child: Child, detail: string): void {
    if (this.current?.child !== child) return;
    this.current = undefined;
    this.status = { state: "crashed", detail };
    const delayMs = restartDelaysMs[Math.min(this.failures++, restartDelaysMs.length - 1)];
    this.clearTimers();
    this.restartTimer = setTimeout(() => {
      this.restartTimer = undefined;
      // A failure is recorded in the status, and sets the next try.
      this.load().catch(() => {});
    }, delayMs).unref();
  }

  private unloadWhenIdle(): void {
    const { idleUnloadMs } = this.options;
    clearTimeout(this.idleTimer);
    if (idleUnloadMs === undefined || this.status.state !== "ready") return;
    this.idleTimer = setTimeout(() => this.activeCalls === 0 && this.unload(), idleUnloadMs).unref();
  }

  private async unload(): Promise<void> {
    const child = this.current?.child;
    this.current = undefined;
    this.status = { state: "unloaded" };
    this.clearTimers();
    await child?.kill();
  }

  private clearTimers(): void {
    clearTimeout(this.idleTimer);
    clearTimeout(this.restartTimer);
    this.restartTimer = undefined;
  }
}

function unlessAborted<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort, { once: true });
    promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}
