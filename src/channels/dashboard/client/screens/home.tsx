import { signal } from "@preact/signals";
import type { Activity } from "../../../../automation/running.js";
import type { AutomationView } from "../../../../automation/views.js";
import { powerState } from "../../../../devices/kinds.js";
import { useGet } from "../api.js";
import { Attention } from "../attention.js";
import { choicesOf } from "../controls.js";
import { command } from "../outcomes.js";
import { findDevices } from "../search.js";
import { devices } from "../store.js";
import { Tile, TimeLeft } from "../tile.js";
import { Action, linkTo, Paged, Row, Search, Section } from "../widgets.js";
import { callerInWords, capitalised, label, lengthInWords, when } from "../words.js";
import { progressInWords, titleOf } from "./automations.js";

const stripMax = 20;
/** Kept while a device is looked at, for the way back. */
const search = signal("");

export function Home() {
  return (
    <>
      <h1 class="unseen">Home</h1>
      <Search text="Find a device or a room" value={search.value} change={(text) => (search.value = text)} />
      {search.value === "" && <Attention />}
      {search.value === "" && <NowAndNext />}
      <Rooms />
    </>
  );
}

/** Each is a strip of one height, so that what starts or ends never moves a tile from under a finger. */
function NowAndNext() {
  const { data: automations, error } = useGet<AutomationView[]>("/v1/automations");
  const { data: running } = useGet<Activity[]>("/v1/running");
  const coming = automations
    ?.filter(({ next }) => next !== undefined)
    .sort((a, b) => Date.parse(a.next ?? "") - Date.parse(b.next ?? ""));
  const none = (list: unknown[] | undefined, text: string) =>
    !list?.length && <Row tone="idle" title={list ? text : (error ?? "…")} />;
  return (
    <>
      <Section title={running && running.length > 1 ? `Running (${running.length})` : "Running"}>
        <ul class="strip">
          {running?.slice(0, stripMax).map((each) => (
            <Running
              key={each.device ?? each.automation}
              of={each}
              automation={automations?.find(({ id }) => id === each.automation)}
            />
          ))}
          {none(running, "Nothing is running")}
        </ul>
      </Section>
      <Section title="Next">
        <ul class="strip short">
          {coming?.slice(0, stripMax).map((each) => (
            <Row
              key={each.id}
              title={titleOf(each)}
              detail={capitalised(when(each.next ?? ""))}
              href={linkTo("automations", each.id)}
            />
          ))}
          {none(coming, "Nothing is scheduled")}
        </ul>
      </Section>
    </>
  );
}

function Running({
  of: { device: id = "", by, caller, sinceMs, leftMs, progress },
  automation,
}: {
  of: Activity;
  automation?: AutomationView;
}) {
  const device = devices.value.get(id);
  const title = automation && titleOf(automation);
  if (!device) {
    const detail = progress ? progressInWords(progress) : `${lengthInWords(leftMs ?? 0)} left`;
    return automation ? (
      <Row tone="good" title={title} detail={detail} href={linkTo("automations", automation.id)} />
    ) : null;
  }
  const who = by === "unknown" ? "Not by Bridle" : `By ${title ?? callerInWords(caller ?? "an automation")}`;
  const [field = "", off] = Object.entries(powerState(device, "off") ?? {})[0] ?? [];
  const [verb] =
    choicesOf(field, device.fields[field] ?? { type: "any", settable: false }).find(
      ([, value]) => value === off,
    ) ?? [];
  const detail = (
    <>
      {`${who}\n`}
      {device.timeLeftMs === undefined ? sinceMs && `Since ${when(sinceMs)}` : <TimeLeft id={id} />}
    </>
  );
  return (
    <Row tone="good" title={device.name} detail={detail} href={linkTo("devices", id)}>
      {device.mayMove && off !== undefined && (
        <Action label={`End the run of ${device.name}`} act={() => command(device, { [field]: off })}>
          {verb === "Off" ? "Turn off" : (verb ?? "Stop")}
        </Action>
      )}
    </Row>
  );
}

function Rooms() {
  const found = findDevices(search.value);
  if (found.length === 0)
    return (
      <p class="empty">{search.value ? "No device has all of those words." : "There are no devices yet."}</p>
    );
  return (
    <Paged key={search.value} items={found} size={48}>
      {(shown) =>
        [...new Set(shown.map(({ room }) => room))].map((room) => (
          <Section key={room} title={room ? label(room) : found[0]?.room ? "Elsewhere" : "Devices"}>
            <div class="tiles">
              {shown
                .filter((device) => device.room === room)
                .map((device) => (
                  <Tile key={device.id} device={device} />
                ))}
            </div>
          </Section>
        ))
      }
    </Paged>
  );
}
