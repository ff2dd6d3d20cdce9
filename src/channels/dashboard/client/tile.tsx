import { kindTraits } from "../../../devices/kinds.js";
import type { LiveDevice } from "../live.js";
import { Buttons, choicesOf } from "./controls.js";
import { standingOf } from "./standing.js";
import { devices, now } from "./store.js";
import { linkTo } from "./widgets.js";
import { lengthInWords, valueInWords } from "./words.js";

/** What a tile says beside its headline, while the device is on. */
const settings = ["target_temperature", "target_humidity", "brightness", "speed", "volume"];

/** Counts down between reports. */
export function TimeLeft({ id }: { id: string }) {
  const { timeLeftMs, heardMs = 0 } = devices.value.get(id) ?? {};
  if (timeLeftMs === undefined) return null;
  return <span>{lengthInWords(timeLeftMs - Math.max(now.value - heardMs, 0))} left</span>;
}

export function Tile({ device }: { device: LiveDevice }) {
  const { id, name, kind, fields, state, doubts, mayMove, timeLeftMs } = device;
  const { text, look, note } = standingOf(device);
  const { main } = kindTraits[kind];
  const setting = settings.find((field) => look === "active" && field in state && !doubts[field]);
  const level = setting && valueInWords(device, setting, state[setting] ?? "");
  const isSimple = fields[main] !== undefined && choicesOf(main, fields[main]).length <= 2;
  return (
    <article class="tile" data-look={look}>
      <a href={linkTo("devices", id)}>
        <h3>{name}</h3>
        <strong>{text}</strong>
        <small>
          {timeLeftMs === undefined ? (
            (note ?? (setting?.startsWith("target") ? `Set to ${level}` : level))
          ) : (
            <TimeLeft id={id} />
          )}
        </small>
      </a>
      {mayMove && isSimple && <Buttons device={device} name={main} />}
    </article>
  );
}
