import { once } from "node:events";
import { messageOf } from "../core/errors.js";
import { runtimeFrom } from "../create-runtime.js";
import { workspaceFeature } from "../harness/agent-features.js";
import type { Config } from "../harness/config.js";
import type { LiveSite } from "../harness/parts.js";
import type { Runtime } from "../harness/runtime.js";
import type { Workspace } from "../memory/workspace.js";
import { keepAsLastGood } from "./last-good.js";

export const badReloadAlert = "config";

interface Hooks {
  created(runtime: Runtime): void;
  started(runtime: Runtime): void;
}

/** Keeps one runtime going, and replaces it on a reload, a restore or a damaged database. */
export class Reloader {
  runtime: Runtime | undefined;

  constructor(
    private readonly readConfig: () => Promise<Config>,
    private readonly hooks: Hooks,
  ) {}

  /** `problem` says why `first` is not what the config file now holds. */
  async run(first: Config, problem: string | undefined, shutdown: AbortSignal): Promise<void> {
    let runtime = await this.start(first, undefined, problem);
    for (;;) {
      const { config, parts } = runtime;
      const workspace = runtime.feature(workspaceFeature)?.workspace;
      let successor: Config | undefined;
      runtime.reload = async () => {
        const next = await this.readConfig();
        if (next.data !== config.data) {
          throw next.error([{ path: ["data"], message: "the data folder cannot change while Bridle runs" }]);
        }
        successor = next.text !== config.text || (await haveSkillsChanged(workspace)) ? next : undefined;
        if (!successor) parts.alerts.clear(badReloadAlert, "The config file is in force.");
        return successor !== undefined;
      };
      await once(runtime, "restart", { signal: shutdown }).catch(() => {});
      if (shutdown.aborted) return runtime.stop();
      const site = await (successor ? runtime.handOver(successor) : runtime.stop().then(() => undefined));
      runtime = await this.start(successor ?? config, site).catch(async (error) => {
        if (!successor) throw error;
        return this.start(
          config,
          site,
          `The new config could not be started, so the old one stays in force. ${messageOf(error)}`,
        );
      });
    }
  }

  private async start(config: Config, site: LiveSite | undefined, problem?: string): Promise<Runtime> {
    const runtime = await runtimeFrom(config, { serve: true, site });
    this.runtime = runtime;
    this.hooks.created(runtime);
    if (problem) runtime.parts.alerts.raise(badReloadAlert, problem);
    else runtime.parts.alerts.clear(badReloadAlert, "The config file is in force.");
    await runtime.start();
    this.hooks.started(runtime);
    keepAsLastGood(config);
    return runtime;
  }
}

async function haveSkillsChanged(running: Workspace | undefined): Promise<boolean> {
  if (!running) return false;
  const onDisk = new (await import("../memory/workspace.js")).Workspace(running.folder, () => {});
  const contentOf = ({ skills }: Workspace) => JSON.stringify(skills.map((skill) => [skill, skill.body()]));
  try {
    return contentOf(running) !== contentOf(onDisk);
  } catch {
    // A body is read when it is asked for, which fails if its file has been moved or broken.
    return true;
  }
}
