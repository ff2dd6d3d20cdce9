import { EventEmitter } from "node:events";
import { type Caller, libraryOwner } from "../core/caller.js";
import { type Cancel, within } from "../core/clock.js";
import { secondMs } from "../core/duration.js";
import { BridleError, messageOf } from "../core/errors.js";
import { newId } from "../core/ids.js";
import type { LogEvent } from "../observability/event-log.js";
import type { Gauge } from "../observability/metrics.js";
import type { Pipeline } from "../pipeline/config.js";
import type { TurnResult } from "../pipeline/turn.js";
import type { Decision } from "../safety/approvals.js";
import type { ResumeReport, StopReport } from "../safety/emergency-stop.js";
import { sessionId } from "../sessions/sessions.js";
import { markDamaged } from "../store/data-folder.js";
import type { ToolCall, ToolResult } from "../tools/calls.js";
import type { Tool } from "../tools/tool.js";
import type { Config } from "./config.js";
import type { ConfigSection } from "./config-section.js";
import { type DeviceView, viewOf } from "./device-views.js";
import type { Identities } from "./identity.js";
import { watchNames } from "./name-watch.js";
import type { LiveSite, Parts } from "./parts.js";
import { reachesAlike } from "./site-config.js";
import type { Storage } from "./storage.js";
import { keepTidy } from "./tidy.js";
import { type AskRequest, defaultSession, Turns } from "./turns.js";

const turnsDrainMs = 2 * secondMs;

export type Phase = "ready" | "running" | "paused" | "stopping" | "stopped";

interface RuntimeEvents {
  event: [LogEvent];
  /** The data on disk can only be taken up by a fresh runtime: stop this one and create another. */
  restart: [reason: string];
}

export interface FeatureInstance {
  /** Figures for `/metrics`, read at each scrape. */
  gauges?(): Gauge[];
  /** Called once links and the gate are up. */
  start?(): void | Promise<void>;
  /** Called whenever every link has had its time to bring its devices, and they have changed. */
  reviewSite?(): void;
  /** Called in reverse order: before outputs are sent safe, or with `outlastsSafety` after. */
  stop?(how: { isReload: boolean }): void | Promise<void>;
}

/** An optional part of the runtime with a top-level key of its own in the config. Importing one must be cheap. */
export interface Feature<Value = unknown, Instance extends FeatureInstance = FeatureInstance>
  extends ConfigSection<Value> {
  /** It lets callers in from outside, so it runs only in a runtime that serves. */
  serves?: boolean;
  /** It records or forwards what happens, so it must see the last protective moves. */
  outlastsSafety?: boolean;
  /** Called before the links start: add tools and listeners here. Undefined when the feature is off. */
  create(config: Value, runtime: Runtime): Instance | undefined | Promise<Instance | undefined>;
}

export interface RuntimeSupplies {
  config: Config;
  parts: Parts;
  pipeline: Pipeline;
  storage: Storage;
  identities: Identities;
  /** False for a model that was handed in, and so is not this runtime's to close. */
  ownsModel: boolean;
}

/** A running Bridle. Make one with `createRuntime`. Callers default to the owner. */
export class Runtime extends EventEmitter<RuntimeEvents> {
  phase: Phase = "ready";
  readonly config: Config;
  readonly parts: Parts;
  readonly identities: Identities;
  /** Absent when nothing is kept on disk. */
  readonly dataFolder: string | undefined;
  /** Set by whatever can replace this runtime. It reads the config for the next `restart`, throws if that is bad, and says whether it differs. */
  reload: (() => Promise<boolean>) | undefined;
  private readonly turns: Turns;
  private readonly features = new Map<Feature, FeatureInstance>();
  private stopTidying: Cancel | undefined;
  private stopWatchingNames: Cancel | undefined;
  private stopping: Promise<void> | undefined;

  constructor(private readonly supplies: RuntimeSupplies) {
    super();
    this.setMaxListeners(0);
    const { config, parts, pipeline, storage } = supplies;
    this.config = config;
    this.parts = parts;
    this.identities = supplies.identities;
    this.dataFolder = storage.folder;
    this.turns = new Turns(parts, config, pipeline);
    parts.events.on("event", (event) => this.emit("event", event));
    parts.store.onBadWrite = (error) => parts.log("error", "fault", { message: messageOf(error) });
    parts.store.onDamage = () => {
      parts.store.onDamage = undefined;
      if (storage.folder) markDamaged(storage.folder);
      parts.clock.after(0, () => this.emit("restart", "The database is damaged."));
    };
  }

  /** Part of `createRuntime`. */
  async install(feature: Feature): Promise<void> {
    const instance = await feature.create(this.config.features.get(feature), this);
    if (instance) this.features.set(feature, instance);
  }

  /** Undefined if the feature is off. */
  feature<Value, Instance extends FeatureInstance>(feature: Feature<Value, Instance>): Instance | undefined {
    return this.features.get(feature) as Instance | undefined;
  }

  gauges(): Gauge[] {
    return [...this.features.values()].flatMap((instance) => instance.gauges?.() ?? []);
  }

  /** Links, open commands, debts, `on_boot`, and only then callers. */
  async start(): Promise<void> {
    if (this.phase !== "ready")
      throw new BridleError("bad_input", `A runtime that is ${this.phase} cannot be started.`);
    const { links, safety, alerts, timeline, store, log } = this.parts;
    try {
      await links.start();
      safety.start();
      const { notice } = this.supplies.storage;
      if (notice) alerts.notice("database", notice);
      if (timeline.unclean) {
        alerts.notice(
          "restart",
          `Bridle is back after ${timeline.rebooted ? "a power cut or a reset" : "a crash"}.`,
        );
      }
      this.turns.reportInterrupted();
      store.writeWhenPossible(() => timeline.mark());
      this.phase = "paused";
      this.resume();
      for (const instance of this.features.values()) await instance.start?.();
    } catch (error) {
      await this.stop();
      throw error;
    }
    this.stopTidying = keepTidy(this.parts, this.config.retention);
    this.stopWatchingNames = watchNames(this.config, this.parts, () => {
      for (const instance of this.features.values()) instance.reviewSite?.();
    });
    log("info", "started", { name: this.config.name, devices: this.parts.registry.devices().length });
  }

  /** Turns callers away as busy. Claims, interlocks and the emergency stop go on working. */
  pause(): void {
    if (this.phase !== "running") return;
    this.phase = "paused";
    this.turns.closedBecause = "I am busy: Bridle is paused.";
  }

  resume(): void {
    if (this.phase !== "paused") return;
    this.phase = "running";
    this.turns.closedBecause = undefined;
  }

  /** Shuts down: cancels turns, pays the offs that are owed, and lets go of the data folder. */
  stop(): Promise<void> {
    this.stopping ??= this.shutDown(undefined);
    return this.stopping;
  }

  /**
   * Shuts down for a runtime on the `successor` config, which must follow at once and be given what this returns.
   * The outputs and the links that it takes over are left as they are.
   */
  async handOver(successor: Config): Promise<LiveSite | undefined> {
    this.stopping ??= this.shutDown(successor);
    await this.stopping;
    const { registry, links, clock } = this.parts;
    // Links were given the site's name and its clock.
    if (successor.name === this.config.name && successor.clock.trusted === this.config.clock.trusted)
      return { registry, links, clock };
    await links.stop();
    return undefined;
  }

  /** One turn. Rejects only with `busy` or `bad_input`. */
  ask(request: string | (Omit<AskRequest, "caller"> & { caller?: Caller })): Promise<TurnResult> {
    const { caller = libraryOwner, ...rest } = typeof request === "string" ? { text: request } : request;
    return this.turns.ask({ ...rest, caller });
  }

  /** Cancels the session's turns, running and waiting. Returns how many there were. */
  cancel(session = defaultSession, caller = libraryOwner): number {
    return this.turns.admission.cancel("Cancelled.", sessionId(caller, session)).length;
  }

  /** One tool call with no language involved, through the same hooks and gate. */
  async call(
    call: ToolCall,
    {
      caller = libraryOwner,
      key,
      expiresMs = Infinity,
    }: Partial<Pick<AskRequest, "caller" | "key" | "expiresMs">> = {},
  ): Promise<ToolResult> {
    const { executor, safety, clock } = this.parts;
    if (this.turns.closedBecause) throw new BridleError("busy", this.turns.closedBecause);
    const isAct = executor.all().some(({ name, effect }) => name === call.tool && effect === "act");
    if (isAct && caller.channel !== "library") this.turns.admission.admitCommand(caller.id);
    return executor.run(call, {
      ...{ caller, key },
      run: newId("run"),
      expiresMs: Math.min(clock.monotonicMs() + this.config.admission.turn_timeout, expiresMs),
      stopCount: safety.emergencyStop.state().count,
      signal: new AbortController().signal,
    });
  }

  addTool(tool: Tool): void {
    this.parts.executor.add(tool);
  }

  devices(): DeviceView[] {
    return this.parts.registry.devices().map((device) => viewOf(device, this.parts));
  }

  async approve(id: string, approve: boolean, caller = libraryOwner, pin?: string): Promise<Decision> {
    if (this.turns.closedBecause) throw new BridleError("busy", this.turns.closedBecause);
    return this.parts.approvals.decide(id, caller, approve, pin);
  }

  emergencyStop(caller = libraryOwner): Promise<StopReport> {
    return this.parts.safety.emergencyStop.press(caller);
  }

  releaseStop(caller = libraryOwner): ResumeReport {
    return this.parts.safety.emergencyStop.resume(caller);
  }

  private async shutDown(successor: Config | undefined): Promise<void> {
    const { links, safety, store, timeline, clock, model, log } = this.parts;
    const hadStarted = this.phase !== "ready";
    this.phase = "stopping";
    this.turns.closedBecause = "I am busy: Bridle is shutting down.";
    this.turns.admission.cancel("Bridle is shutting down.");
    this.stopTidying?.();
    this.stopWatchingNames?.();
    await this.stopFeatures(false, successor !== undefined);
    if (hadStarted)
      await safety.stop(
        (device) => successor && (reachesAlike(this.config, successor, device) ? "kept" : "removed"),
      );
    await within(clock, turnsDrainMs, this.turns.admission.idle());
    await this.stopFeatures(true, successor !== undefined);
    await Promise.all([links.stop(successor), this.supplies.ownsModel && model?.close()]);
    for (const emitter of [links, this.parts.registry]) emitter.removeAllListeners();
    if (hadStarted) {
      log("info", "stopped");
      // With a key it goes after the other writes, some of which mark the timeline as running.
      store.defer(() => timeline.mark({ running: false }), "last mark");
    }
    this.supplies.storage.close();
    this.phase = "stopped";
  }

  private async stopFeatures(outlasting: boolean, isReload: boolean): Promise<void> {
    for (const [{ key, outlastsSafety = false }, instance] of [...this.features].reverse()) {
      if (outlastsSafety !== outlasting) continue;
      try {
        await within(this.parts.clock, turnsDrainMs, Promise.resolve(instance.stop?.({ isReload })));
      } catch (error) {
        this.parts.log("error", "fault", { feature: key, message: messageOf(error) });
      }
    }
  }
}
