/** What needs attention, the automations, and the state of the board. */
import type { AutomationView } from "../../../automation/views.js";
import type { LinkStatus } from "../../../devices/links.js";
import type { Paired } from "../../../harness/pairings.js";
import type { Alert } from "../../../observability/alerts.js";
import type { Approval, Decision } from "../../../safety/approvals.js";
import type { UplinkStatus } from "../../../telemetry/uplink/uplink.js";
import { get, type Me, post, request } from "./api.js";
import { button, byId, draw, el, quiet, toast, when } from "./dom.js";

const automationsMax = 12;

interface Status {
  name: string;
  stopped: boolean;
  links: LinkStatus[];
  model: { state: string; detail?: string } | null;
  alerts: Alert[];
}

export async function refreshStatus(me: Me): Promise<void> {
  const may = (right: Me["rights"][number]) => me.rights.includes(right);
  const [status, approvals, { uplink }, automations, phones] = await Promise.all([
    get<Status>("/v1/status"),
    may("approve") ? get<Approval[]>("/v1/approvals") : [],
    get<{ uplink: UplinkStatus | null }>("/v1/telemetry"),
    get<AutomationView[]>("/v1/automations"),
    may("admin") ? get<Paired[]>("/v1/pairings") : [],
  ]);
  const act = (label: string, work: () => Promise<unknown>) =>
    button(label, async () => {
      await work();
      await refreshStatus(me);
    });
  const row = (text: Node | string, ...buttons: (HTMLElement | false)[]) =>
    el("li", { className: "row" }, el("div", {}, text), ...buttons);
  const notice = (className: string, text: string, ...buttons: (HTMLElement | false)[]) =>
    el("div", { className: `row notice ${className}` }, el("p", {}, text), ...buttons);
  const decide = (id: string, approve: boolean) => async () => {
    const { status: outcome, reason } = await post<Decision>(`/v1/approvals/${id}`, { approve });
    if (outcome !== "confirmed") toast(reason ?? outcome);
  };
  const vouch = () => post("/v1/clock", { now: new Date().toISOString() });
  const resume = async () =>
    confirm("Release the emergency stop? Nothing restarts by itself.") && post("/v1/resume");

  const { name, stopped, alerts, links, model } = status;
  byId("name").textContent = name;
  document.title = `${stopped ? "STOPPED · " : ""}${name} · Bridle`;
  draw(byId("attention"), [stopped, approvals, alerts], () => [
    ...(stopped
      ? [notice("stopped", "The emergency stop is on.", may("resume") && act("Resume", resume))]
      : []),
    ...approvals.map(({ id, caller, summary }) =>
      notice(
        "",
        `${caller.id} asks: ${summary}`,
        act("Approve", decide(id, true)),
        act("Deny", decide(id, false)),
      ),
    ),
    ...alerts
      .filter(({ key }) => key !== "stop")
      .map(({ key, text, since }) =>
        notice(
          "",
          `${when(since)}: ${text}`,
          key === "clock" && may("admin") && act("Use this device's time", vouch),
        ),
      ),
  ]);

  const soonestFirst = automations
    .sort((a, b) => (a.next ?? "9").localeCompare(b.next ?? "9"))
    .slice(0, automationsMax);
  draw(byId("automations"), [soonestFirst, automations.length], () => [
    ...soonestFirst.map(({ id, description, paused, running, next }) => {
      const state = paused ? "Paused" : running ? "Running" : next ? `Next: ${when(next)}` : "Waiting";
      const toggle = () => post(`/v1/automations/${encodeURIComponent(id)}/${paused ? "resume" : "pause"}`);
      return row(
        el("div", {}, description, quiet(state)),
        may("automate") && act(paused ? "Resume" : "Pause", toggle),
      );
    }),
    ...(automations.length === 0
      ? [row(quiet("None yet. Ask for one: say what should happen, and when."))]
      : []),
    ...(automations.length > automationsMax
      ? [row(quiet(`And ${automations.length - automationsMax} more.`))]
      : []),
  ]);

  const waiting = uplink && uplink.backlog.readings + uplink.backlog.events;
  draw(byId("board"), [links, model, uplink?.connected, waiting, phones], () => [
    ...links.map((link) =>
      row(`Link ${link.name}: ${link.connected ? "connected" : (link.problem ?? "connecting")}`),
    ),
    row(`Model: ${model ? [model.state, model.detail].filter(Boolean).join(". ") : "off"}`),
    row(uplink ? `Uplink: ${uplink.connected ? "connected" : "offline"}, ${waiting} waiting` : "Uplink: off"),
    ...phones.map(({ id, role }) =>
      row(
        `${id} (${role})`,
        act("Remove", () => request(`/v1/pairings/${encodeURIComponent(id)}`, { method: "DELETE" })),
      ),
    ),
  ]);
}
