import type { Field, Value } from "../../../devices/device.js";
import type { DeviceView } from "../../../harness/device-views.js";
import type { CommandOutcome } from "../../../safety/command.js";
import { post } from "./api.js";
import { showHistory } from "./chart.js";
import { attempt, button, el, toast } from "./dom.js";

const wordsFor: Record<string, [on: string, off: string]> = {
  on: ["On", "Off"],
  locked: ["Locked", "Unlocked"],
  muted: ["Muted", "Sound"],
};
const verbsFor: typeof wordsFor = { ...wordsFor, locked: ["Lock", "Unlock"], muted: ["Mute", "Unmute"] };
/** Set through other fields, or of no use on a tile. */
const leftOut = ["action", "track", "color"];

/** One device. Its controls are made once and then updated, so a redraw never takes one from under a finger. */
export class Tile {
  readonly element = el("article", { className: "card tile" });
  private readonly name = el("h3");
  private readonly value = el("span", { className: "value" });
  private readonly detail = el("p", { className: "quiet" });
  private readonly controls = el("div", { className: "controls" });
  private updaters: (() => void)[] = [];
  private fieldsJson = "";
  private deadlineMs: number | undefined;

  constructor(
    public device: DeviceView,
    private readonly mayControl: boolean,
  ) {
    const heading = el(
      "button",
      { type: "button", className: "plain", title: "Show history" },
      this.name,
      this.value,
    );
    heading.onclick = attempt(() => showHistory(this.device));
    this.element.append(heading, this.detail, this.controls);
    this.update(device);
  }

  update(device: DeviceView): void {
    this.device = device;
    const { name, available, state, fields, timeLeftMs } = device;
    this.deadlineMs = timeLeftMs === undefined ? undefined : performance.now() + timeLeftMs;
    if (this.mayControl && this.fieldsJson !== JSON.stringify(fields)) {
      this.fieldsJson = JSON.stringify(fields);
      this.updaters = [];
      const settable = Object.entries(fields).filter(
        ([field, { settable }]) => settable && !leftOut.includes(field),
      );
      this.controls.replaceChildren(...settable.map(([field, traits]) => this.control(field, traits)));
    }
    this.name.textContent = name;
    this.value.textContent = available ? headline(device) : "Unavailable";
    const isActive =
      state.on === true ||
      Number(state.position) > 0 ||
      state.locked === false ||
      state.activity === "cleaning";
    this.element.classList.toggle("active", available && isActive);
    for (const refresh of this.updaters) refresh();
    this.tick();
  }

  tick(): void {
    const { area, timer, stale } = this.device;
    const seconds =
      this.deadlineMs === undefined
        ? undefined
        : Math.max(Math.ceil((this.deadlineMs - performance.now()) / 1_000), 0);
    const holder = timer === "device" ? "the device" : "Bridle";
    const left =
      seconds !== undefined &&
      `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left, timed by ${holder}`;
    const text = [left || area, stale && "no recent reading"].filter(Boolean).join(" · ");
    if (this.detail.textContent !== text) this.detail.textContent = text;
  }

  private async set(field: string, value: Value): Promise<void> {
    try {
      const { status, reason } = await post<CommandOutcome>(
        `/v1/devices/${encodeURIComponent(this.device.id)}`,
        { set: { [field]: value } },
      );
      if (status !== "confirmed") toast(reason ?? `Sent to ${this.device.name}, which has not confirmed it.`);
    } finally {
      // A control shows what the device reports, never what was asked of it.
      for (const refresh of this.updaters) refresh();
    }
  }

  private control(field: string, { type, options, min, max, step, unit }: Field): HTMLElement {
    const label = field.replaceAll("_", " ");
    const choice = (text: string, value: Value) => {
      const element = button(text, () => this.set(field, value), {
        ariaLabel: `${this.device.name}: ${text}`,
      });
      if (field !== "press")
        this.updaters.push(() =>
          element.setAttribute("aria-pressed", String(this.device.state[field] === value)),
        );
      return element;
    };
    // Each button names its own result, so a wet finger's second tap does not undo the first.
    const pair = (...choices: HTMLElement[]) => el("div", { className: "pair" }, ...choices);
    if (field === "press") return pair(choice("Press", true));
    if (type === "boolean") {
      const [on, off] = verbsFor[field] ?? [`${label} on`, `${label} off`];
      return pair(choice(on, true), choice(off, false));
    }
    const ends = field === "position" && pair(choice("Open", 100), choice("Close", 0));
    if (ends && options) return ends;

    const ariaLabel = `${this.device.name}: ${label}`;
    const bounds = {
      min: String(min ?? ""),
      max: String(max ?? ""),
      step: String(step ?? (unit === "%" ? 5 : "any")),
    };
    const input = options
      ? el(
          "select",
          { ariaLabel },
          ...options.map((option) => el("option", { value: String(option) }, String(option))),
        )
      : el("input", {
          ariaLabel,
          ...bounds,
          type: unit === "%" ? "range" : type === "number" ? "number" : "text",
        });
    let isEditing = false;
    input.oninput = () => {
      isEditing = true;
    };
    input.onchange = attempt(() => {
      isEditing = false;
      return this.set(field, input.value);
    });
    const caption = el("span", { className: "quiet" });
    this.updaters.push(() => {
      const value = this.device.state[field];
      if (!isEditing) input.value = String(value ?? "");
      caption.textContent =
        unit === "%" && value !== undefined ? `${label} ${value}%` : `${label} ${unit ?? ""}`;
    });
    return el("div", {}, ends, el("label", {}, caption, input));
  }
}

function headline({ state, fields }: DeviceView): string {
  const field = ["value", "current_temperature", "on", "position", "locked", "activity"].find(
    (name) => state[name] !== undefined,
  );
  const value = field && state[field];
  if (!field || value === undefined) return "press" in fields ? "" : "Not reported";
  if (typeof value === "boolean") return (wordsFor[field] ?? ["On", "Off"])[value ? 0 : 1];
  if (field === "position") return value === 0 ? "Closed" : value === 100 ? "Open" : `${value}% open`;
  return `${value}${fields[field]?.unit ?? ""}`;
}
