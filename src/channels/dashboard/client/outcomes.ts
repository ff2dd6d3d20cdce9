import type { State } from "../../../devices/device.js";
import { isSuccess } from "../../../tools/success.js";
import type { LiveDevice } from "../live.js";
import { pathOf, send } from "./api.js";
import { notify } from "./store.js";

const goodRunStatuses = ["done", "running"];

export interface Outcome {
  status?: string;
  reason?: string;
  summary?: string;
}

/** What went well shows on the screen by itself, and so does a request that waits. Anything else is said. */
export function tell({ status = "ok", reason, summary }: Outcome): void {
  const text = reason ?? summary;
  if (status === "needs_approval") return;
  if (status === "sent") notify(text ?? "Sent. The device has not confirmed it.");
  else if (!isSuccess(status) && !goodRunStatuses.includes(status))
    notify(text ?? `It was ${status}.`, "fault");
  else if (text) notify(text);
}

export async function command({ id }: LiveDevice, set: State, length?: string): Promise<void> {
  tell(await send("POST", pathOf("devices", id), { set, for: length }));
}
