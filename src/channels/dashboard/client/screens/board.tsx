import { useState } from "preact/hooks";
import type { ClockStatus } from "../../../../core/clock.js";
import type { Unsupported } from "../../../../devices/link.js";
import type { Paired } from "../../../../harness/pairings.js";
import type { UplinkStatus } from "../../../../telemetry/uplink/uplink.js";
import type { PairingOffer } from "../../routes.js";
import { pathOf, send, useGet } from "../api.js";
import { vouchForTime } from "../attention.js";
import { keepToken, may, me, now, overview } from "../store.js";
import { Action, Confirm, Form, Labelled, Paged, Row, Section } from "../widgets.js";
import { label, phoneName, timeOfDay, when } from "../words.js";

export function BoardScreen() {
  const { data: status } = useGet<{ model: { name: string; state: string; detail?: string } | null }>(
    "/v1/status",
  );
  const { data: telemetry } = useGet<{ uplink: UplinkStatus | null }>("/v1/telemetry");
  const { data: unsupported = [] } = useGet<Unsupported[]>("/v1/unsupported");
  const { links = [], alerts = [] } = overview.value ?? {};
  const [model, uplink] = [status?.model, telemetry?.uplink];
  const voiceFaults = alerts.filter(({ key }) => key.startsWith("voice")).map(({ text }) => text);
  return (
    <>
      <h1>Board</h1>
      <Section title="Links">
        <ul class="rows">
          {links.map(({ name, type, connected, problem }) => (
            <Row
              key={name}
              tone={connected ? "good" : "bad"}
              title={`${name} (${type})`}
              detail={problem ?? (connected ? "Connected" : "Connecting")}
            />
          ))}
          {links.length === 0 && <Row tone="idle" title="The config has no links" />}
        </ul>
      </Section>
      <Section title="Services">
        <ul class="rows">
          <Row
            tone={!model ? "idle" : model.state === "ready" ? "good" : model.detail ? "warn" : "idle"}
            title="Model"
            detail={
              model
                ? [model.name, label(model.state), model.detail].filter(Boolean).join(" · ")
                : status && "Off. Plain commands work without it"
            }
          />
          <Row
            tone={voiceFaults.length > 0 ? "bad" : me.value?.voice ? "good" : "idle"}
            title="Voice"
            detail={voiceFaults.join(" ") || (me.value?.voice ? "On" : "Off")}
          />
          <Row
            tone={!uplink ? "idle" : uplink.connected ? "good" : "bad"}
            title="Uplink"
            detail={uplink ? uplinkInWords(uplink) : telemetry && "Off"}
          />
          <Clock />
        </ul>
      </Section>
      {unsupported.length > 0 && (
        <Section title="Announced, and not usable">
          <Paged items={unsupported} size={5}>
            {(shown) => (
              <ul class="rows">
                {shown.map(({ id, name, reason }) => (
                  <Row key={id} tone="idle" title={name ?? id} detail={reason} />
                ))}
              </ul>
            )}
          </Paged>
        </Section>
      )}
      {may("admin") && <Phones />}
      <ThisBrowser />
    </>
  );
}

function uplinkInWords({ broker, connected, problem, backlog }: UplinkStatus): string {
  return [
    broker,
    connected ? "Connected" : "Offline",
    problem,
    `${backlog.readings + backlog.events} waiting`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function Clock() {
  const { data: { trusted } = { trusted: true } } = useGet<ClockStatus>("/v1/clock");
  const detail = `${timeOfDay(now.value)}, ${me.value?.timeZone}${trusted ? "" : ". Nothing vouches for it, so schedules wait"}`;
  return (
    <Row tone={trusted ? "good" : "warn"} title="Clock" detail={detail}>
      {!trusted && may("admin") && <Action act={vouchForTime}>Use this device's time</Action>}
    </Row>
  );
}

function Phones() {
  const { data: phones = [] } = useGet<Paired[]>("/v1/pairings", { everyMs: 3_000 });
  const [offer, setOffer] = useState<PairingOffer>();
  const pair = async (read: (name: string) => string) =>
    setOffer(
      await send("POST", "/v1/pairings", {
        name: read("name").replace(/[^\p{L}\p{N}_.]+/gu, "-"),
        role: read("role"),
      }),
    );
  return (
    <Section title="Phones">
      <ul class="rows">
        {phones.map(({ id, role, since }) => (
          <Row
            key={id}
            title={phoneName(id)}
            detail={`${label(role)}, since ${when(since)}${id === me.value?.id ? " · This browser" : ""}`}
          >
            <Confirm question={`Remove ${phoneName(id)}?`} act={() => send("DELETE", pathOf("pairings", id))}>
              Remove
            </Confirm>
          </Row>
        ))}
      </ul>
      <Form submit="Pair" act={pair}>
        <Labelled text="Name of the phone">
          <input name="name" maxLength={100} required />
        </Labelled>
        <Labelled text="Role">
          <select name="role">
            {["viewer", ...(me.value?.roles ?? []).filter((role) => role !== "viewer")].map((role) => (
              <option key={role}>{role}</option>
            ))}
          </select>
        </Labelled>
      </Form>
      {offer && (
        <div class="card offer">
          <img src={offer.qr} alt="QR code" />
          <p>{offer.problem ?? "Scan it with the phone. It works once, within ten minutes."}</p>
          <code>{offer.url}</code>
        </div>
      )}
    </Section>
  );
}

export function ThisBrowser() {
  const { id = "", role } = me.value ?? {};
  const signOut = async () => {
    await send("DELETE", "/v1/me");
    keepToken(null);
  };
  return (
    <Section title="This browser">
      <ul class="rows">
        <Row title={`Signed in as ${phoneName(id)}`} detail={`Role: ${role}`}>
          <Confirm question="It takes a new link to sign in again. Sign out?" act={signOut}>
            Sign out
          </Confirm>
        </Row>
      </ul>
    </Section>
  );
}
