import type { LinkHost } from "./link.js";

/** For a link that works while some of its devices do not. Its status shows the oldest problem that stands. */
export class DeviceProblems {
  private readonly problems = new Map<string, string>();

  constructor(private readonly host: LinkHost) {}

  /** Marks the link as connected, with nothing wrong so far. */
  reset(): void {
    this.problems.clear();
    this.host.setConnected(true);
  }

  set(deviceId: string, problem: string | undefined): void {
    if (this.problems.get(deviceId) === problem) return;
    if (problem) this.problems.set(deviceId, problem);
    else this.problems.delete(deviceId);
    if (problem) this.host.log("warn", "device_problem", { device: deviceId, problem });
    const [oldest] = this.problems;
    this.host.setConnected(true, oldest?.join(": "));
  }
}
