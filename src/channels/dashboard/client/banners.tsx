/** What stays in sight on every screen, however far it is scrolled. */
import { useEffect, useState } from "preact/hooks";
import type { Decision } from "../../../safety/approvals.js";
import type { Waiting } from "../live.js";
import { pathOf, pressStop, send } from "./api.js";
import { tell } from "./outcomes.js";
import { dismiss, may, me, notices, now, outage, overview, stopping } from "./store.js";
import { Action, Confirm } from "./widgets.js";
import { callerInWords, lengthInWords } from "./words.js";

const seenKey = "bridle-seen";

export function Header() {
  const { name, stopped, links = [] } = overview.value ?? {};
  const down = links.filter(({ connected }) => !connected).map((link) => link.name);
  useEffect(() => {
    document.title = [stopped && "STOPPED", name, "Bridle"].filter(Boolean).join(" · ");
  }, [name, stopped]);
  const [state, tone] = outage.value
    ? ["Offline", "bad"]
    : down.length > 0
      ? [`Link down: ${down.join(", ")}`, "bad"]
      : ["Live", "good"];
  return (
    <header>
      <div class="bar">
        <a href="#/">
          <strong>{name ?? "Bridle"}</strong>
          {overview.value && <small data-tone={tone}>{state}</small>}
        </a>
        {may("stop") && (
          <button type="button" class="stop" aria-busy={stopping.value !== undefined} onClick={pressStop}>
            STOP
          </button>
        )}
      </div>
      {stopping.value && (
        <div class="banner bad" role="alert">
          <p>
            {stopping.value === "sending"
              ? "Sending the stop…"
              : "The stop has not got through. Still trying. If it is urgent, cut the power."}
          </p>
          {stopping.value === "stuck" && <Action act={() => (stopping.value = undefined)}>Give up</Action>}
        </div>
      )}
      {stopped && (
        <div class="banner bad" role="alert">
          <p>The emergency stop is on.</p>
          {may("resume") && (
            <Confirm
              question="Release it? Standing rules apply again."
              act={async () => tell(await send("POST", "/v1/resume"))}
            >
              Resume
            </Confirm>
          )}
        </div>
      )}
      {outage.value && (
        <div class="banner warn" role="alert">
          <p>
            {outage.value} {overview.value ? "This may be out of date." : "Trying again."}
          </p>
        </div>
      )}
    </header>
  );
}

export function Notices() {
  const { approvals = [] } = overview.value ?? {};
  const [first] = approvals;
  return (
    <div class="notices" aria-live="polite">
      {notices.value.map((notice) => (
        <div key={notice} class={`banner ${notice.tone}`}>
          <p>{notice.text}</p>
          <Action look="quiet" act={() => dismiss(notice)}>
            OK
          </Action>
        </div>
      ))}
      <Declined />
      {first && <Request key={first.id} request={first} others={approvals.length - 1} />}
    </div>
  );
}

function Request({
  request: { id, summary, caller, expiresAt, mayApprove },
  others,
}: {
  request: Waiting;
  others: number;
}) {
  const decide = (approve: boolean) => async () => {
    const decision = await send<Decision>("POST", pathOf("approvals", id), { approve });
    if (approve) tell(decision);
  };
  const isOwn = caller === me.value?.id;
  const notes = [
    !mayApprove ? "Waiting for approval" : isOwn ? "You asked" : `${callerInWords(caller)} asks`,
    `${lengthInWords(Date.parse(expiresAt) - now.value)} left`,
    others > 0 && `${others} more`,
  ];
  return (
    <section class="banner warn request" aria-label="Approval">
      <p>
        <small aria-live="off">{notes.filter(Boolean).join(" · ")}</small>
        {summary}
      </p>
      <div class="buttons">
        <Action isWeighty act={decide(false)}>
          {isOwn ? "Withdraw" : "Deny"}
        </Action>
        {mayApprove && (
          <Action isWeighty look="primary" act={decide(true)}>
            Approve
          </Action>
        )}
      </div>
    </section>
  );
}

/** It comes from the board's record, so a phone that slept through the answer still learns of it. */
function Declined() {
  const [seen, setSeen] = useState(localStorage.getItem(seenKey)?.split(" ") ?? []);
  const { declined = [] } = overview.value ?? {};
  const news = declined.find(({ id }) => !seen.includes(id));
  if (!news) return null;
  const acknowledge = () => {
    const ids = declined.map(({ id }) => id).filter((id) => id === news.id || seen.includes(id));
    localStorage.setItem(seenKey, ids.join(" "));
    setSeen(ids);
  };
  return (
    <div class="banner fault">
      <p>
        <small>{news.summary}</small>
        {news.reason}
      </p>
      <Action look="quiet" act={acknowledge}>
        OK
      </Action>
    </div>
  );
}
