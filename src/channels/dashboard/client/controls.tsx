/** The controls of one field. Each shows what the device reports, never what was asked of it. */
import { useEffect, useRef, useState } from "preact/hooks";
import type { Field, State, Value } from "../../../devices/device.js";
import { isWriteOnly } from "../../../devices/kinds.js";
import type { LiveDevice, Waiting } from "../live.js";
import { command } from "./outcomes.js";
import { knownValue } from "./standing.js";
import { overview } from "./store.js";
import { Action, Form, useWork } from "./widgets.js";
import { label, withUnit } from "./words.js";

/** A slider's value is sent once it has rested this long, so that keys do not send each value on the way. */
const restMs = { keys: 900, pointer: 100 };
const dragMinPx = 8;

interface FieldProps {
  device: LiveDevice;
  name: string;
}

type Choice = [text: string, value: Value];

const flagVerbs: Record<string, [on: string, off: string]> = {
  locked: ["Lock", "Unlock"],
  muted: ["Mute", "Unmute"],
};

/** Each names its own result, so a wet finger's second tap does not undo the first. */
export function choicesOf(name: string, { type, options }: Field): Choice[] {
  const [on, off] = flagVerbs[name] ?? ["On", "Off"];
  if (name === "press") return [["Press", true]];
  if (name === "position")
    return [
      ["Open", 100],
      ["Close", 0],
    ];
  if (type === "boolean")
    return [
      [on, true],
      [off, false],
    ];
  return options?.map((option) => [label(String(option)), option]) ?? [];
}

/** What already waits for approval is not asked for again. Any other command, such as its opposite, still can be. */
export function isBlocked({ id, available }: LiveDevice, set: State): boolean {
  const waits = ({ command: asked }: Waiting) =>
    asked?.device === id && Object.entries(set).every(([field, value]) => asked.set[field] === value);
  return !available || (overview.value?.approvals.some(waits) ?? false);
}

export function Buttons({ device, name }: FieldProps) {
  const field = device.fields[name];
  const choices = field?.settable ? choicesOf(name, field) : [];
  if (choices.length === 0) return null;
  return (
    <div class="segments">
      {choices.map(([text, value]) => (
        <Action
          key={text}
          label={`${device.name}: ${text}`}
          pressed={isWriteOnly(name) ? undefined : knownValue(device, name) === value}
          disabled={isBlocked(device, { [name]: value })}
          act={() => command(device, { [name]: value })}
        >
          {text}
        </Action>
      ))}
    </div>
  );
}

export function Control({ device, name, field }: FieldProps & { field: Field }) {
  const isFree = !field.options && field.type !== "boolean";
  const Input = field.unit === "%" || name === "color_temp" ? Slider : Entry;
  return (
    <>
      <Buttons device={device} name={name} />
      {isFree && <Input device={device} name={name} field={field} />}
    </>
  );
}

function Slider({ device, name, field: { min, max, step, unit } }: FieldProps & { field: Field }) {
  const [draft, setDraft] = useState<number>();
  const [isBusy, run] = useWork();
  const gesture = useRef({ x: 0, y: 0, isMeant: true, restMs: restMs.pointer, timer: 0 }).current;
  const known = knownValue(device, name);
  const shown = draft ?? (typeof known === "number" ? known : undefined);
  useEffect(() => () => clearTimeout(gesture.timer), []);
  const settle = (value: number) => {
    clearTimeout(gesture.timer);
    gesture.timer = window.setTimeout(async () => {
      await run(() => command(device, { [name]: value }));
      setDraft(undefined);
    }, gesture.restMs);
  };
  // A finger means it only by a sideways drag. Any other touch is the start or the end of a scroll.
  const judgeTouch = ({ changedTouches: [touch] }: TouchEvent) => {
    const across = Math.abs((touch?.clientX ?? gesture.x) - gesture.x);
    const down = Math.abs((touch?.clientY ?? gesture.y) - gesture.y);
    if (across > dragMinPx && across > down) gesture.isMeant = true;
    else if (down > dragMinPx && !gesture.isMeant) gesture.x = Number.NaN;
  };
  const take = (input: HTMLInputElement, isLetGo: boolean) => {
    clearTimeout(gesture.timer);
    if (!gesture.isMeant) input.value = String(shown ?? min);
    else setDraft(input.valueAsNumber);
    if (gesture.isMeant && isLetGo) settle(input.valueAsNumber);
  };
  return (
    <div class="slider" data-unknown={shown === undefined} aria-busy={isBusy}>
      <input
        type="range"
        aria-label={`${device.name}: ${label(name)}`}
        aria-valuetext={shown === undefined ? "not reported" : withUnit(shown, unit)}
        {...{ min, max }}
        step={step ?? (unit === "%" ? 1 : 100)}
        value={shown ?? min}
        disabled={!device.available}
        onPointerDown={({ clientX: x, clientY: y, pointerType }) =>
          Object.assign(gesture, { x, y, isMeant: pointerType !== "touch", restMs: restMs.pointer })
        }
        onKeyDown={() => Object.assign(gesture, { isMeant: true, restMs: restMs.keys })}
        onTouchMove={judgeTouch}
        onTouchEnd={() => gesture.isMeant && draft !== undefined && settle(draft)}
        onTouchCancel={() => setDraft(undefined)}
        onInput={(event) => take(event.currentTarget, false)}
        onChange={(event) => take(event.currentTarget, true)}
      />
      {draft !== undefined && <output>{withUnit(draft, unit)}</output>}
    </div>
  );
}

function Entry({ device, name, field: { type, min, max, step, unit } }: FieldProps & { field: Field }) {
  const shared = {
    name: "value",
    required: true,
    "aria-label": `${device.name}: ${label(name)}`,
    placeholder: min === undefined || max === undefined ? "New value" : `${min} to ${withUnit(max, unit)}`,
  };
  return (
    <Form
      class="inline"
      submit="Set"
      disabled={!device.available}
      act={async (read, form) => {
        await command(device, { [name]: type === "number" ? Number(read("value")) : read("value") });
        form.reset();
      }}
    >
      {type === "number" ? (
        <input type="number" {...shared} {...{ min, max }} step={step ?? "any"} />
      ) : (
        <input type="text" {...shared} />
      )}
    </Form>
  );
}
