/** What is wrong, and what can be done about it from here. */
import type { Trouble } from "../../../automation/troubles.js";
import type { LiveDevice } from "../live.js";
import { pathOf, send, useGet } from "./api.js";
import { standingOf } from "./standing.js";
import { devices, may, overview } from "./store.js";
import { Action, linkTo, Paged, Row, Section } from "./widgets.js";
import { when, withUnit } from "./words.js";

export const vouchForTime = () => send("POST", "/v1/clock", { now: new Date().toISOString() });

function inWords(trouble: Trouble, device: LiveDevice): string {
  if (trouble.kind === "override") return "Set by hand, against its automation";
  if (trouble.kind === "battery")
    return trouble.percent === undefined ? "Low" : `Low, at ${withUnit(trouble.percent, "%")}`;
  return standingOf(device).text;
}

export function Attention() {
  const { data: troubles = [] } = useGet<Trouble[]>("/v1/troubles");
  const { alerts = [], links = [] } = overview.value ?? {};
  const down = links.filter(({ connected }) => !connected);
  const ofDevices = (areGrave: boolean) =>
    troubles.flatMap((trouble) => {
      const device = "device" in trouble ? devices.value.get(trouble.device) : undefined;
      if (!device || (trouble.kind === "tripped") !== areGrave) return [];
      // One fault is one line: a lost link speaks for its devices.
      if (trouble.kind === "silent" && down.some(({ name }) => name === device.link)) return [];
      return (
        <Row
          key={device.id + trouble.kind}
          tone={areGrave ? "bad" : "warn"}
          title={`${device.name}: ${inWords(trouble, device)}`}
          detail={standingOf(device).note}
          href={linkTo("devices", device.id)}
        />
      );
    });
  const rows = [
    ...ofDevices(true),
    ...down.map(({ name, problem }) => (
      <Row
        key={`link:${name}`}
        tone="bad"
        href="#/board"
        title={`The link ${name} is down, so its devices cannot be reached`}
        detail={problem}
      />
    )),
    ...alerts
      .filter(({ key }) => key !== "stop")
      .map(({ key, text, since }) => (
        <Row key={key} tone="warn" title={text} detail={`Since ${when(since)}`}>
          {key === "clock"
            ? may("admin") && <Action act={vouchForTime}>Use this device's time</Action>
            : may("resume") && (
                <Action look="quiet" isWeighty act={() => send("DELETE", pathOf("alerts", key))}>
                  Dismiss
                </Action>
              )}
        </Row>
      )),
    ...ofDevices(false),
  ];
  if (rows.length === 0) return null;
  return (
    <Section title="Needs attention">
      <Paged items={rows} size={5}>
        {(shown) => <ul class="rows">{shown}</ul>}
      </Paged>
    </Section>
  );
}
