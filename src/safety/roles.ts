import { type Caller, type Right, rights } from "../core/caller.js";
import { BridleError } from "../core/errors.js";
import type { Device } from "../devices/device.js";

export interface Role {
  can: readonly Right[];
  /** The only devices that it may move. */
  devices?: readonly string[];
}

/** Every built-in role may press the emergency stop. */
export const builtInRoles: Record<string, Role> = {
  owner: { can: rights },
  operator: { can: ["read", "control", "automate", "stop"] },
  viewer: { can: ["read", "stop"] },
};

const rightInWords: Record<Right, string> = {
  read: "read devices",
  control: "control devices",
  automate: "create or change automations",
  approve: "approve requests",
  stop: "press the emergency stop",
  resume: "release the emergency stop",
  admin: "administer Bridle",
};

export class Roles {
  private readonly roles: Map<string, Role>;

  /** `roleOf` gives a listed caller's role as it is now, or undefined once it has been removed. */
  constructor(
    configured: Record<string, Role>,
    private readonly roleOf: (id: string) => string | undefined,
  ) {
    this.roles = new Map(Object.entries({ ...builtInRoles, ...configured }));
  }

  /** Work that waits or stands is done with the rights that its caller has by then. */
  current(caller: Caller): string | undefined {
    return caller.isListed ? this.roleOf(caller.id) : caller.role;
  }

  can(caller: Caller, right: Right): boolean {
    return this.roles.get(this.current(caller) ?? "")?.can.includes(right) ?? false;
  }

  demand(caller: Caller, right: Right): void {
    if (!this.can(caller, right)) {
      throw new BridleError("forbidden", `The ${caller.role} role may not ${rightInWords[right]}.`);
    }
  }

  mayMove(caller: Caller, device: Device): boolean {
    const role = this.current(caller) ?? "";
    return (
      this.can(caller, "control") &&
      (this.roles.get(role)?.devices?.includes(device.id) ?? true) &&
      (role === "owner" || (device.safety.roles?.includes(role) ?? true))
    );
  }
}
