/** The dashboard's page imports this too, so it may import only types. */
import type { ToolStatus } from "./calls.js";

/** A record, so that a new status does not compile until it is sorted here. */
const successes: Record<ToolStatus, boolean> = {
  ok: true,
  confirmed: true,
  sent: true,
  queued: true,
  needs_approval: false,
  needs_input: false,
  refused: false,
  failed: false,
  unknown: false,
  error: false,
};

/** Whether a call was carried out, or will be with nothing more from anyone. To repeat it would do it twice. */
export const isSuccess = (status: string): boolean => successes[status as ToolStatus] === true;
