import { useState } from "preact/hooks";
import { commandInWords } from "../../../../devices/command-words.js";
import type { State } from "../../../../devices/device.js";
import type { StoredEvent } from "../../../../observability/event-log.js";
import { toldIn } from "../../../../observability/messages.js";
import type { TurnResult } from "../../../../pipeline/turn.js";
import type { StoredTurn } from "../../../../sessions/sessions.js";
import { useGet } from "../api.js";
import { Attention } from "../attention.js";
import { devices, nameOf } from "../store.js";
import { Choices, Loaded, linkTo, Paged, Row, type Tone } from "../widgets.js";
import { callerInWords, capitalised, label, when } from "../words.js";

const sorts = { all: "All", alerts: "Alerts", messages: "Messages", moves: "Moves", asked: "Asked" };
type Sort = keyof typeof sorts;

const causes: Record<string, string> = {
  timed: "Its time was up",
  max_on: "It reached its limit",
  max_per_day: "It reached its daily limit",
  interlock: "An interlock failed",
  stop: "The emergency stop",
  boot: "The board had rebooted",
  shutdown: "Bridle was shutting down",
};

export function ActivityScreen() {
  const [sort, setSort] = useState<Sort>("all");
  return (
    <>
      <h1>Activity</h1>
      <Attention />
      <Choices of={sorts} chosen={sort} choose={setSort} />
      {sort === "asked" ? <Turns /> : <Events sort={sort} size={50} />}
    </>
  );
}

export function Events({ device, sort = "all", size }: { device?: string; sort?: Sort; size: number }) {
  const events = useGet<StoredEvent[]>(
    `/v1/activity?${new URLSearchParams(device ? { device } : { limit: "500" })}`,
  );
  return (
    <Loaded from={events}>
      {(all) => (
        <Paged items={all.filter((event) => sort === "all" || sortOf(event) === sort)} size={size}>
          {(shown) => (
            <ul class="rows">
              {shown.map((event) => (
                <Row key={event.seq} {...lineOf(event)} />
              ))}
              {shown.length === 0 && <Row tone="idle" title="Nothing yet" />}
            </ul>
          )}
        </Paged>
      )}
    </Loaded>
  );
}

function sortOf(event: StoredEvent): Sort {
  return event.type !== "alert" ? "moves" : toldIn(event) === undefined ? "alerts" : "messages";
}

function lineOf(event: StoredEvent): { title: string; detail: string; tone: Tone; href?: string } {
  const { type, ts, data } = event;
  const detail = (...notes: unknown[]) => [capitalised(when(ts)), ...notes].filter(Boolean).join(" · ");
  const title = String(data.text);
  if (sortOf(event) === "messages") return { title, detail: detail("Message"), tone: "good" };
  if (type === "alert")
    return data.state === "cleared"
      ? { title, detail: detail("All clear"), tone: "good" }
      : { title, detail: detail("Alert"), tone: "warn" };
  const id = String(data.device);
  const { set = data.after, forMs, cause, caller, by: rule, why, status, reason } = data;
  const what = commandInWords(set as State, forMs as number | undefined, devices.value.get(id)?.fields);
  const move = { title: `${nameOf(id)}: ${what}`, href: linkTo("devices", id) };
  if (type === "state") return { ...move, detail: detail("Changed outside Bridle"), tone: "idle" };
  const wentWrong = ["refused", "failed", "unknown"].includes(String(status));
  const by = causes[String(cause)] ?? `By ${callerInWords(String(rule ?? caller))}`;
  const result = status === "sent" ? "Sent, not confirmed" : status !== "confirmed" && label(String(status));
  return { ...move, detail: detail(by, why, result, reason), tone: wentWrong ? "bad" : "idle" };
}

function Turns() {
  return (
    <Loaded from={useGet<StoredTurn<TurnResult>[]>("/v1/turns")}>
      {(turns) => (
        <ul class="rows">
          {turns.map(({ run, said, at, caller, result, status }) => (
            <Row
              key={run}
              title={said}
              detail={`${capitalised(when(at))} · ${callerInWords(caller.id)} · ${result?.reply ?? status}`}
              href={linkTo("turns", run)}
            />
          ))}
          {turns.length === 0 && <Row tone="idle" title="Nothing has been asked yet" />}
        </ul>
      )}
    </Loaded>
  );
}
