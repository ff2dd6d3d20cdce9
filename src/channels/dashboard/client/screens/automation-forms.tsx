/** The forms only gather keys. Whether they make sense is for the runtime to say. */
import { useState } from "preact/hooks";
import type { Creation } from "../../../../automation/proposals.js";
import type { AutomationView } from "../../../../automation/views.js";
import { kindTraits } from "../../../../devices/kinds.js";
import type { LiveDevice } from "../../live.js";
import { pathOf, send } from "../api.js";
import { ask } from "../chat.js";
import { choicesOf } from "../controls.js";
import { type Outcome, tell } from "../outcomes.js";
import { devices, sortedDevices } from "../store.js";
import { Choices, Form, Labelled, linkTo, Section } from "../widgets.js";
import { label } from "../words.js";

const weekdays = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const triggers = { time: "At a time", reading: "On a reading" };

function options(all: LiveDevice[]) {
  return all.map(({ id, name, room }) => (
    <option key={id} value={id}>
      {room ? `${name} (${room})` : name}
    </option>
  ));
}

export function NewAutomationScreen() {
  const [trigger, setTrigger] = useState<keyof typeof triggers>("time");
  const [outputId, setOutput] = useState("");
  const outputs = sortedDevices.value.filter(({ kind, fields, mayMove }) => {
    const field = fields[kindTraits[kind].main];
    return mayMove && field?.settable && choicesOf(kindTraits[kind].main, field).length > 0;
  });
  const output = devices.value.get(outputId);
  const main = output ? kindTraits[output.kind].main : "";
  const choices = output?.fields[main] ? choicesOf(main, output.fields[main]) : [];
  const create = async (read: (name: string) => string) => {
    const days = read("days").split(",").filter(Boolean);
    if (trigger === "time" && days.length === 0) throw new Error("Choose at least one day.");
    const creation = await send<Creation>("POST", "/v1/automations", {
      name: read("name") || undefined,
      ...(trigger === "time"
        ? { at: read("at"), days: days.length < weekdays.length ? days : undefined }
        : { when: `${read("sensor")} ${read("side")} ${read("mark")}` }),
      do: {
        device: outputId,
        set: { [main]: choices[Number(read("choice"))]?.[1] },
        for: read("for") ? `${read("for")}m` : undefined,
      },
    });
    if (creation.status !== "ok") tell(creation);
    if (creation.status !== "refused")
      location.replace(creation.ids?.[0] ? linkTo("automations", creation.ids[0]) : "#/automations");
  };
  const say = (read: (name: string) => string, form: HTMLFormElement) => {
    void ask(read("text"));
    form.reset();
    location.replace("#/ask");
  };
  return (
    <>
      <h1>New automation</h1>
      <Section title="Say it">
        <Form class="inline" submit="Ask" act={say}>
          <input
            name="text"
            aria-label="What should happen, and when?"
            placeholder="What should happen, and when?"
            maxLength={500}
            required
          />
        </Form>
      </Section>
      <Section title="Or fill it in">
        <Form submit="Create" act={create}>
          <Choices of={triggers} chosen={trigger} choose={setTrigger} />
          {trigger === "time" ? (
            <>
              <Labelled text="At">
                <input type="time" name="at" required />
              </Labelled>
              <div class="days">
                {weekdays.map((day) => (
                  <label key={day}>
                    <input type="checkbox" name="days" value={day} defaultChecked />
                    {label(day)}
                  </label>
                ))}
              </div>
            </>
          ) : (
            <>
              <Labelled text="When">
                <select name="sensor" required>
                  {options(sortedDevices.value.filter(({ kind }) => kind === "sensor"))}
                </select>
              </Labelled>
              <div class="inline">
                <select name="side" aria-label="Goes">
                  <option value="<">falls below</option>
                  <option value=">">rises above</option>
                </select>
                <input type="number" name="mark" aria-label="Mark" step="any" required />
              </div>
            </>
          )}
          <Labelled text="Device">
            <select value={outputId} onChange={(event) => setOutput(event.currentTarget.value)} required>
              <option value="">Choose one</option>
              {options(outputs)}
            </select>
          </Labelled>
          <Labelled text="Action">
            <select name="choice" disabled={!output}>
              {choices.map(([text], index) => (
                <option key={text} value={index}>
                  {text}
                </option>
              ))}
            </select>
          </Labelled>
          <Labelled text="For how many minutes">
            <input type="number" name="for" min={0.1} step="any" placeholder="No end" />
          </Labelled>
          <Labelled text="Name">
            <input name="name" maxLength={100} />
          </Labelled>
        </Form>
      </Section>
    </>
  );
}

type Leaf = [path: string[], text: string];

const isPlainList = (value: unknown): value is unknown[] =>
  Array.isArray(value) && !value.some((item) => item instanceof Object);

function leavesOf(value: unknown, path: string[] = []): Leaf[] {
  if (isPlainList(value)) return [[path, value.join(", ")]];
  if (value instanceof Object)
    return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
  return [[path, String(value ?? "")]];
}

/** The same shape with the form's words in it. What was emptied is left out, and a number or a flag stays one. */
function filled(value: unknown, read: (name: string) => string, path: string[]): unknown {
  if (value instanceof Object && !isPlainList(value)) {
    const entries = Object.entries(value).map(([key, inner]) => [key, filled(inner, read, [...path, key])]);
    return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries);
  }
  const text = read(path.join("."));
  if (text === leavesOf(value)[0]?.[1].trim()) return value;
  if (text === "") return undefined;
  if (Array.isArray(value)) return text.split(/\s*,\s*/);
  return typeof value !== "string" && /^(true|false|-?\d+(\.\d+)?)$/.test(text) ? JSON.parse(text) : text;
}

/** One box for each value of the definition, so that any automation can be edited. */
export function EditForm({ automation, done }: { automation: AutomationView; done(): void }) {
  const [source] = useState<Record<string, unknown>>(() => {
    const { definition } = automation;
    return { name: "", ...("at" in definition && { at: "", days: [] }), ...definition };
  });
  const save = async (read: (name: string) => string) => {
    const changes = Object.entries(source)
      .map(([key, value]) => [key, filled(value, read, [key]) ?? null] as const)
      .filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(source[key]));
    if (changes.length > 0)
      tell(await send<Outcome>("PATCH", pathOf("automations", automation.id), Object.fromEntries(changes)));
    done();
  };
  return (
    <Form submit="Save" act={save}>
      {leavesOf(source).map(([path, text]) => (
        <Labelled
          key={path.join(".")}
          text={label(path.map((key) => (/^\d+$/.test(key) ? Number(key) + 1 : key)).join(" › "))}
        >
          <input name={path.join(".")} defaultValue={text} autocapitalize="off" />
        </Labelled>
      ))}
    </Form>
  );
}
