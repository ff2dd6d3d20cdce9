import type { Device, State } from "../devices/device.js";
import { isActive, kindTraits, powerState } from "../devices/kinds.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Origin } from "./journal.js";
import type { Ledger } from "./ledger.js";

/** A device's latest command, while its effect is not known. */
export interface OpenCommand {
  id: string;
  set: State;
  origin: Origin;
  /** False once the wait for an answer is over. */
  flying: boolean;
  /** This command, or an unanswered one before it, may have switched the device on. */
  mayBeOn: boolean;
  /** Left open by a previous process: the device takes no new start until this monotonic time. */
  blocksUntilMs?: number;
}

/** What must be assumed of each output, given readings and unanswered commands. Doubt counts as on. */
export class Outputs {
  private readonly open = new Map<string, OpenCommand>();

  constructor(
    private readonly registry: DeviceRegistry,
    private readonly ledger: Ledger,
  ) {}

  openCommand(deviceId: string): OpenCommand | undefined {
    return this.open.get(deviceId);
  }

  begin(device: Device, id: string, set: State, origin: Origin): OpenCommand {
    const mayBeOn = isActive(device, set) === true || this.open.get(device.id)?.mayBeOn === true;
    const command = { id, set, origin, flying: true, mayBeOn };
    this.open.set(device.id, command);
    return command;
  }

  /** Does nothing if a later command has taken its place. `earlier` is open again, after one that had no effect. */
  close(deviceId: string, command: OpenCommand, earlier?: OpenCommand): void {
    if (this.open.get(deviceId) !== command) return;
    if (earlier) this.open.set(deviceId, earlier);
    else this.open.delete(deviceId);
  }

  isRunning(device: Device): boolean {
    return (
      this.ledger.isRunning(device.id) ||
      this.open.get(device.id)?.mayBeOn === true ||
      isActive(device, this.registry.state(device.id)) === true
    );
  }

  /** The state that a toggle or a step starts from. */
  presumed(device: Device): State {
    const reported = this.registry.state(device.id);
    const state = { ...reported, ...this.open.get(device.id)?.set };
    if (isActive(device, state) || !this.isRunning(device)) return state;
    const { main } = kindTraits[device.kind];
    const running = isActive(device, reported) ? reported[main] : powerState(device, "on")?.[main];
    return running === undefined ? state : { ...state, [main]: running };
  }
}
