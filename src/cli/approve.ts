import { BridleError } from "../core/errors.js";
import type { Approval, Decision } from "../safety/approvals.js";
import { isSuccess } from "../tools/success.js";
import { clientFor } from "./client.js";
import { flagOption, printable, readOptions, table } from "./options.js";
import { findTarget } from "./target.js";

export async function approveCommand(args: string[]): Promise<number> {
  const { values, positionals: ids } = readOptions(args, { deny: flagOption, json: flagOption }, 100);
  const { instance } = await findTarget(values.config);
  if (!instance && ids.length > 0) {
    throw new BridleError(
      "not_running",
      "Bridle is not running, and an approval does not outlast it. Ask again.",
    );
  }
  const client = instance && clientFor(instance);
  if (!client || ids.length === 0) {
    const pending = (await client?.get<Approval[]>("/v1/approvals")) ?? [];
    const rows = pending.map(({ id, caller, summary }) => [id, `${caller.id} (${caller.channel})`, summary]);
    const listing =
      rows.length > 0 ? table([["ID", "ASKED BY", "WHAT"], ...rows]) : "Nothing is waiting for approval.";
    console.log(values.json ? JSON.stringify(pending) : listing);
    return 0;
  }
  let exitCode = 0;
  for (const id of ids) {
    const decision = await client.post<Decision>(`/v1/approvals/${encodeURIComponent(id)}`, {
      approve: !values.deny,
    });
    const told =
      "device" in decision
        ? `${decision.device}: ${decision.status}. ${decision.reason ?? ""}`
        : decision.reason;
    console.log(values.json ? JSON.stringify(decision) : printable(told.trim()));
    if (!values.deny && !isSuccess(decision.status)) exitCode = 1;
  }
  return exitCode;
}
