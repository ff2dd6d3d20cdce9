import { isWriteOnly, kindTraits, powerState } from "../../../../devices/kinds.js";
import { ranks } from "../../../../safety/claim.js";
import type { LiveDevice } from "../../live.js";
import { pathOf, send } from "../api.js";
import { Control, isBlocked } from "../controls.js";
import { command } from "../outcomes.js";
import { standingOf } from "../standing.js";
import { devices, may, me, notify, sortedDevices } from "../store.js";
import { TimeLeft } from "../tile.js";
import { Action, Form, Labelled, Row, Section } from "../widgets.js";
import { callerInWords, headlineField, label, when } from "../words.js";
import { Events } from "./activity.js";
import { Charts } from "./history.js";

const fieldTitles: Record<string, string> = { on: "Power", locked: "Lock" };
const limitNames: Record<string, string> = { max_on: "its limit on running time", interlock: "an interlock" };

export function DeviceScreen({ id }: { id: string }) {
  const device = devices.value.get(id);
  if (!device) return <p class="empty">There is no device “{id}”.</p>;
  const { name, kind, room, fields, mayMove, link, timer, timeLeftMs } = device;
  const { text, look, note } = standingOf(device);
  const { main, fault, actions } = kindTraits[kind];
  const headline = headlineField(device);
  const listed = Object.entries(fields).filter(([field, { settable }]) => {
    // Where actions stand for the main field's values, one set of buttons is enough.
    if (field === main && actions && fields.action) return false;
    return (settable && mayMove) || (field in device.state && field !== headline && field !== fault);
  });
  const charted = [...new Set([headline, main])].filter((field) => !isWriteOnly(field));
  return (
    <>
      <div class="hero" data-look={look}>
        <small>{room && label(room)}</small>
        <h1>{name}</h1>
        <strong>{text}</strong>
        <small>
          {note && <span>{note}</span>}
          <TimeLeft id={id} />
          {timeLeftMs !== undefined && <span>timed by {timer === "device" ? "the device" : "Bridle"}</span>}
        </small>
      </div>
      {listed.length > 0 && (
        <div class="card fields">
          {listed.map(([field, traits]) => (
            <div key={field}>
              <p>
                <span>{fieldTitles[field] ?? label(field)}</span>
                {!isWriteOnly(field) && <small>{standingOf(device, field).text}</small>}
              </p>
              {mayMove && traits.settable && <Control device={device} name={field} field={traits} />}
            </div>
          ))}
          {mayMove && <TimedRun device={device} />}
        </div>
      )}
      <Holder device={device} />
      {me.value?.history && charted.length > 0 && (
        <Section title="History">
          <Charts subjects={charted.map((field) => ({ id, field }))} />
          <a class="more" href={`#/history?d=${encodeURIComponent(id)}`}>
            Compare with other devices
          </a>
        </Section>
      )}
      {fields[main]?.settable && (
        <Section title="Lately">
          <Events device={id} size={5} />
        </Section>
      )}
      <Section title="About">
        {may("admin") && <Labels device={device} />}
        <p class="empty">
          Id <code>{id}</code>, {label(kind).toLowerCase()}, on the link {link}
        </p>
      </Section>
    </>
  );
}

function Holder({ device: { id, control, mayMove } }: { device: LiveDevice }) {
  if (!control) return null;
  const { by, rank, until, next } = control;
  const isInTheWay = next !== undefined && (rank === ranks.person || by === "max_on");
  return (
    <ul class="rows">
      <Row
        tone={next ? "warn" : "good"}
        title={`Held by ${limitNames[by] ?? callerInWords(by)}${until ? ` until ${when(until)}` : ""}`}
        detail={
          next &&
          `${isInTheWay && !until ? "When it is handed back," : "Then"} ${callerInWords(next)} takes over`
        }
      >
        {mayMove && isInTheWay && (
          <Action act={() => send("POST", `${pathOf("devices", id)}/release`)}>Back to automatic</Action>
        )}
      </Row>
    </ul>
  );
}

function TimedRun({ device }: { device: LiveDevice }) {
  const on = powerState(device, "on");
  if (!on || !device.fields[kindTraits[device.kind].main]?.settable) return null;
  const verb = "position" in on ? "Open" : "locked" in on ? "Unlock" : "Run";
  return (
    <div>
      <p>{verb} for a time</p>
      <Form
        class="inline"
        submit="Start"
        disabled={isBlocked(device, on)}
        act={(read) => command(device, on, read("length") + read("unit"))}
      >
        <input
          type="number"
          name="length"
          aria-label="Length"
          min={0.1}
          step="any"
          defaultValue="5"
          required
        />
        <select name="unit" aria-label="Unit">
          <option value="m">minutes</option>
          <option value="s">seconds</option>
          <option value="h">hours</option>
        </select>
      </Form>
    </div>
  );
}

function Labels({ device: { id, name, aliases, room = "" } }: { device: LiveDevice }) {
  const before = { name, aliases: aliases.join(", "), area: room };
  const save = async (read: (name: string) => string) => {
    // Only what was changed outranks the file.
    const changed = (key: keyof typeof before) => (read(key) === before[key] ? undefined : read(key));
    await send("PATCH", pathOf("devices", id), {
      name: changed("name") === "" ? null : changed("name"),
      aliases: changed("aliases")
        ?.split(/[,，、]/)
        .filter((alias) => alias.trim()),
      area: changed("area"),
    });
    notify("Saved.");
  };
  return (
    <Form key={JSON.stringify(before)} submit="Save" act={save}>
      <Labelled text="Name">
        <input name="name" defaultValue={name} maxLength={200} />
      </Labelled>
      <Labelled text="Room">
        <input name="area" defaultValue={room} maxLength={200} list="rooms" />
      </Labelled>
      <Labelled text="Also called">
        <input name="aliases" defaultValue={before.aliases} placeholder="Other names, with commas between" />
      </Labelled>
      <datalist id="rooms">
        {[...new Set(sortedDevices.value.flatMap((each) => each.room ?? []))].map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </Form>
  );
}
