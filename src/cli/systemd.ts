import { execFile } from "node:child_process";
import { type Cancel, type Clock, every } from "../core/clock.js";

/**
 * Under a `Type=notify` unit, says that Bridle is ready and then feeds the watchdog from the main loop, so that
 * a hung loop is restarted. Node cannot write to systemd's datagram socket itself.
 */
export function notifySystemd(clock: Clock): Cancel {
  const { NOTIFY_SOCKET, WATCHDOG_USEC } = process.env;
  if (!NOTIFY_SOCKET) return () => {};
  const notify = (message: string) =>
    execFile(
      "systemd-notify",
      [message],
      (error) => error && console.error(`systemd-notify failed: ${error.message}`),
    );
  notify("READY=1");
  const watchdogMs = Number(WATCHDOG_USEC) / 1_000;
  return watchdogMs > 0 ? every(clock, watchdogMs / 3, () => notify("WATCHDOG=1")) : () => {};
}
