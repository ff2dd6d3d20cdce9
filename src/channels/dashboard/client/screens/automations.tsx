import { useState } from "preact/hooks";
import type { Progress } from "../../../../automation/progress.js";
import type { AutomationView } from "../../../../automation/views.js";
import { useGet } from "../api.js";
import { matcher } from "../search.js";
import { inOrder, may, nameOf } from "../store.js";
import { Loaded, linkTo, Row, Search, type Tone } from "../widgets.js";
import { label, lengthInWords, when } from "../words.js";

export function titleOf({ id, name, origin, description }: AutomationView): string {
  return name ?? (origin === "config" ? label(id) : description);
}

export function progressInWords({ paused, step, steps, name, device, phase, leftMs }: Progress): string {
  const subject = name ?? (device && nameOf(device));
  const place = [
    steps > 1 && `Step ${step} of ${steps}`,
    subject,
    paused ? "paused" : phase,
    leftMs > 0 && `${lengthInWords(leftMs)} left`,
  ];
  return place.filter(Boolean).join(" · ");
}

export function stateOf({
  kind,
  paused,
  pausedUntil,
  progress,
  running,
  next,
  skipped,
  leftMs,
}: AutomationView): {
  text: string;
  tone: Tone;
} {
  if (paused) return { text: pausedUntil ? `Paused until ${when(pausedUntil)}` : "Paused", tone: "warn" };
  if (progress || running) return { text: progress ? progressInWords(progress) : "Running", tone: "good" };
  const skips = skipped?.map((day) => (day === "next" ? "its next run" : day)).join(", ");
  const coming = next
    ? `Next: ${when(next)}`
    : leftMs === undefined
      ? kind === "controller" || kind === "rule"
        ? "In force"
        : "Ready"
      : `${lengthInWords(leftMs)} left`;
  return skips ? { text: `Skips ${skips}. ${coming}`, tone: "warn" } : { text: coming, tone: "idle" };
}

export function AutomationsScreen() {
  const [search, setSearch] = useState("");
  const fits = matcher(search);
  return (
    <>
      <div class="heading">
        <h1>Automations</h1>
        {may("automate") && (
          <a class="button primary" href="#/new">
            New
          </a>
        )}
      </div>
      <Search text="Find an automation" value={search} change={setSearch} />
      <Loaded from={useGet<AutomationView[]>("/v1/automations")}>
        {(all) => (
          <ul class="rows">
            {all
              .map((automation) => ({ ...automation, title: titleOf(automation) }))
              .filter(({ title, description }) => fits(title, description))
              .sort((a, b) => inOrder(a.title, b.title))
              .map(({ title, ...automation }) => {
                const { id, description } = automation;
                const { text, tone } = stateOf(automation);
                return (
                  <Row
                    key={id}
                    {...{ title, tone }}
                    href={linkTo("automations", id)}
                    detail={title === description ? text : `${description}\n${text}`}
                  />
                );
              })}
            {all.length === 0 && (
              <Row tone="idle" title="None yet" detail="Schedules, rules and timers appear here." />
            )}
          </ul>
        )}
      </Loaded>
    </>
  );
}
