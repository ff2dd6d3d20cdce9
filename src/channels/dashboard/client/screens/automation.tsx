import { useState } from "preact/hooks";
import type { Curve } from "../../../../automation/progress.js";
import type { Activity } from "../../../../automation/running.js";
import type { Run } from "../../../../automation/runs/run-log.js";
import type { AutomationView } from "../../../../automation/views.js";
import { formatDuration } from "../../../../core/duration.js";
import { pathOf, send, useGet } from "../api.js";
import { type Outcome, tell } from "../outcomes.js";
import { Plot } from "../plot.js";
import { devices, may, nameOf } from "../store.js";
import { TimeLeft } from "../tile.js";
import { Action, Confirm, Loaded, linkTo, Row, Section, type Tone } from "../widgets.js";
import { callerInWords, capitalised, label, lengthInWords, when, withUnit } from "../words.js";
import { EditForm } from "./automation-forms.js";
import { stateOf, titleOf } from "./automations.js";

const pauses = {
  "": "Until resumed",
  "1h": "For an hour",
  "1d": "For a day",
  "3d": "For 3 days",
  "7d": "For a week",
};
const runTones: Record<string, Tone> = { done: "good", running: "good", skipped: "idle" };

export function AutomationScreen({ id }: { id: string }) {
  const outputs =
    useGet<Activity[]>("/v1/running").data?.flatMap(
      (each) => (each.automation === id && each.device) || [],
    ) ?? [];
  return (
    <Loaded from={useGet<AutomationView & { runs: Run[] }>(pathOf("automations", id), { everyMs: 5_000 })}>
      {(automation) => {
        const { description, origin, author, progress, control, runs, curve = progress?.curve } = automation;
        const { text, tone } = stateOf(automation);
        const title = titleOf(automation);
        return (
          <>
            <div class="hero">
              <small>{origin === "config" ? "From the config" : `Set up by ${callerInWords(author)}`}</small>
              <h1>{title}</h1>
              {title !== description && <p>{description}</p>}
            </div>
            <ul class="rows">
              <Row title={text} tone={tone} />
              {outputs.map((device) => (
                <Row
                  key={device}
                  tone="good"
                  title={`${nameOf(device)} is running`}
                  detail={<TimeLeft id={device} />}
                  href={linkTo("devices", device)}
                />
              ))}
              {control?.reading !== undefined && (
                <Row
                  tone="idle"
                  title={`${nameOf(control.sensor)}: ${withUnit(control.reading, control.unit)}`}
                />
              )}
              {progress?.queued?.map(({ device, forMs }, index) => (
                <Row
                  key={index}
                  tone="idle"
                  title={nameOf(device)}
                  detail={`To come, for ${formatDuration(forMs)}`}
                />
              ))}
            </ul>
            <Manage automation={automation} running={automation.running || outputs.length > 0} />
            {curve && <Profile curve={curve} atMs={progress?.atMs} />}
            <Section title="Past runs">
              <ul class="rows">
                {runs.map(({ id: run, status, startedAt, reason }) => (
                  <Row
                    key={run}
                    tone={runTones[status] ?? "warn"}
                    title={`${capitalised(when(startedAt))}: ${status}`}
                    detail={reason}
                  />
                ))}
                {runs.length === 0 && <Row tone="idle" title="None yet" />}
              </ul>
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}

function Manage({ automation, running }: { automation: AutomationView; running: boolean }) {
  const { id, origin, kind, paused, skipped, progress, next, definition } = automation;
  const [open, setOpen] = useState<"pause" | "edit">();
  const path = pathOf("automations", id);
  const post = (verb: string, body?: object) => async () => {
    tell(await send("POST", `${path}/${verb}`, body));
    setOpen(undefined);
  };
  const remove = async () => {
    const outcome = await send<Outcome>("DELETE", path);
    if (outcome.status === undefined) location.replace("#/automations");
  };
  const opener = (which: "pause" | "edit") => (
    <button
      type="button"
      aria-expanded={open === which}
      onClick={() => setOpen(open === which ? undefined : which)}
    >
      {label(which)}
    </button>
  );
  const isStanding = kind === "controller" || "while" in definition;
  return (
    <>
      <div class="buttons">
        {may("control") && !running && !isStanding && (
          <Action look="primary" act={post("run")}>
            Run now
          </Action>
        )}
        {may("automate") && (
          <>
            {progress && progress.steps > 1 && <Action act={post("next")}>Next step</Action>}
            {running && !isStanding && <Action act={post("stop")}>End this run</Action>}
            {(paused || !!skipped?.length) && <Action act={post("resume")}>Resume</Action>}
            {next && !paused && <Action act={post("skip")}>Skip next</Action>}
            {!paused && opener("pause")}
            {opener("edit")}
            {origin !== "config" && (
              <Confirm question="Delete it for good?" act={remove}>
                Delete
              </Confirm>
            )}
          </>
        )}
      </div>
      {open === "pause" && (
        <div class="card chips">
          {Object.entries(pauses).map(([length, text]) => (
            <Action key={length} act={post("pause", { for: length || undefined })}>
              {text}
            </Action>
          ))}
        </div>
      )}
      {open === "edit" && <EditForm automation={automation} done={() => setOpen(undefined)} />}
    </>
  );
}

function Profile({ curve: { device, field, points }, atMs }: { curve: Curve; atMs?: number }) {
  const unit = devices.peek().get(device)?.fields[field]?.unit;
  const endMs = points.at(-1)?.atMs ?? 0;
  return (
    <Section title="Curve">
      <div class="card chart">
        <p class="legend" data-colour={0}>
          <span>{nameOf(device)}</span>
          <small>{`${label(field)}${unit ? ` in ${unit}` : ""}${atMs === undefined ? "" : ` · ${lengthInWords(atMs)} in`}`}</small>
        </p>
        <Plot
          label={`From ${withUnit(points[0]?.value ?? "", unit)} to ${withUnit(points.at(-1)?.value ?? "", unit)} in ${formatDuration(endMs)}`}
          span={[0, endMs]}
          // Two values at one moment are a jump, and a time axis takes each moment once.
          lines={[
            {
              colour: 0,
              isSloped: true,
              points: points.map((point, index) => [point.atMs + index, point.value]),
            },
          ]}
          lanes={atMs === undefined ? [] : [{ colour: 1, runs: [[0, Math.min(atMs, endMs)]], gaps: [] }]}
          formatAt={(ms) => (ms === 0 ? "Start" : formatDuration(ms).replace(/ ([dhms])[a-z]+/g, "$1"))}
        />
      </div>
    </Section>
  );
}
