/** Topics and records. Readings are joined as text, since a backlog has millions of them. */
import type { StoredEvent } from "../../observability/event-log.js";
import type { Series, StoredValue } from "../point.js";
import type { UplinkConfig } from "./config.js";

export interface Format {
  telemetryTopic: string;
  eventsTopic: string;
  /** Each gives one member of a JSON array. */
  reading(stream: string, seq: number, tsMs: number, series: Series, value: StoredValue): string;
  event(stream: string, event: StoredEvent): string;
}

export function topicOf(siteName: string, leaf: string): string {
  return `bridle/${siteName}/${leaf}`;
}

export function formatFor({ preset }: UplinkConfig, siteName: string): Format {
  return preset === "thingsboard" ? thingsBoardFormat() : bridleFormat(siteName);
}

function bridleFormat(siteName: string): Format {
  const names = perSeries(({ device, field }) => JSON.stringify({ device, field }).slice(1, -1));
  let second = Number.NaN;
  let secondText = "";
  const isoTime = (tsMs: number) => {
    if (Math.floor(tsMs / 1_000) !== second) {
      second = Math.floor(tsMs / 1_000);
      secondText = new Date(second * 1_000).toISOString().slice(0, -4);
    }
    return `${secondText}${String(tsMs - second * 1_000).padStart(3, "0")}Z`;
  };
  return {
    telemetryTopic: topicOf(siteName, "telemetry"),
    eventsTopic: topicOf(siteName, "events"),
    reading: (stream, seq, tsMs, series, value) =>
      `{"stream":"${stream}","seq":${seq},"ts":"${isoTime(tsMs)}",${names(series)},"value":${value}}`,
    event: (stream, { seq, ts, type, data }) => JSON.stringify({ stream, seq, ts, type, data }),
  };
}

/** ThingsBoard keeps one value for each key and time, so a repeat overwrites itself. */
function thingsBoardFormat(): Format {
  const topic = "v1/devices/me/telemetry";
  const key = perSeries(({ device, field }) => JSON.stringify(`${device}.${field}`));
  return {
    telemetryTopic: topic,
    eventsTopic: topic,
    reading: (_stream, _seq, tsMs, series, value) => `{"ts":${tsMs},"values":{${key(series)}:${value}}}`,
    event(stream, { seq, ts, type, data }) {
      const subject = String(data.device ?? data.key).replace(/:run-.*/, "");
      return JSON.stringify({
        ts: Date.parse(ts),
        values: { [`${type}:${subject}`]: { stream, seq, ...data } },
      });
    },
  };
}

function perSeries(make: (series: Series) => string): (series: Series) => string {
  const made = new WeakMap<Series, string>();
  return (series) => {
    const known = made.get(series);
    if (known !== undefined) return known;
    const text = make(series);
    made.set(series, text);
    return text;
  };
}
