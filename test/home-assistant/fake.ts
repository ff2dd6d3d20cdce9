import { once } from "node:events";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { startBridle, until } from "../mqtt/site.js";

export const token = "a-long-lived-token";

/** As much of the WebSocket API as the link uses, for what the real one cannot be made to do. It moves nothing by itself. */
export async function startFake(given: Record<string, [state: string, attributes?: object]>) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const drop = () => {
    for (const client of server.clients) client.terminate();
  };
  onTestFinished(() => {
    drop();
    server.close();
  });
  const stateOf = (entity_id, state, attributes = {}) => ({ entity_id, state, attributes });
  const states = new Map(Object.entries(given).map(([id, rest]) => [id, stateOf(id, ...rest)]));
  let listeners = [];
  const fire = (type: string, data: object = {}) => {
    for (const { client, id, event_type } of listeners)
      if (event_type === type) client.send(JSON.stringify({ id, type: "event", event: { data } }));
  };
  const fake = {
    url: `http://127.0.0.1:${server.address().port}`,
    ...{ server, drop, fire },
    exposed: new Set(states.keys()),
    rows: {},
    lists: { device: [], area: [], floor: [] },
    agesMs: {},
    signIns: 0,
    calls: [],
    /** May throw Home Assistant's `{ code, message }`. */
    onCall: (_service: string, _id: string, _data: object): unknown => undefined,
    put(id: string, state?: string, attributes = states.get(id)?.attributes) {
      const [old_state, new_state] = [states.get(id), state && stateOf(id, state, attributes)];
      if (new_state) states.set(id, new_state);
      else states.delete(id);
      fire("state_changed", { entity_id: id, old_state, new_state });
    },
    obey() {
      fake.onCall = (service, id) => fake.put(id, service.replace("turn_", ""));
    },
    rename(from: string, to: string) {
      const { state, attributes } = states.get(from);
      fake.exposed.add(to);
      fire("entity_registry_updated", { entity_id: to, old_entity_id: from });
      fake.put(from);
      fake.put(to, state, attributes);
    },
  };
  const answers = {
    get_states: () => [...states.values()],
    get_config: () => ({ state: "RUNNING", unit_system: { temperature: "°C" } }),
    "homeassistant/expose_entity/list": () => ({
      exposed_entities: Object.fromEntries([...fake.exposed].map((id) => [id, { conversation: true }])),
    }),
    "config/entity_registry/get_entries": ({ entity_ids }) =>
      Object.fromEntries(entity_ids.map((id) => [id, fake.rows[id] ?? null])),
    call_service({ service, target, service_data }) {
      fake.calls.push(`${service} ${target.entity_id}`);
      return fake.onCall(service, target.entity_id, service_data);
    },
  };
  server.on("connection", (client) => {
    const send = (message: object) => client.send(JSON.stringify(message));
    send({ type: "auth_required" });
    client.on("close", () => {
      listeners = listeners.filter((each) => each.client !== client);
    });
    client.on("message", async (data) => {
      const message = JSON.parse(String(data));
      const { id, type } = message;
      if (type === "auth") {
        fake.signIns++;
        return send({ type: message.access_token === token ? "auth_ok" : "auth_invalid" });
      }
      if (type === "ping") return send({ id, type: "pong" });
      if (type === "subscribe_events") listeners.push({ client, ...message });
      try {
        const result = await (answers[type]?.(message) ??
          fake.lists[/config\/(\w+)_registry/.exec(type)?.[1]]);
        send({ id, type: "result", success: true, result });
      } catch (error) {
        send({ id, type: "result", success: false, error });
      }
      if (type === "render_template")
        send({
          id,
          type: "event",
          event: { result: message.variables.ids.map((each) => fake.agesMs[each] ?? 0) },
        });
    });
  });
  return fake;
}

export const linkTo = ({ url }, rest = {}) => ({ house: { type: "home_assistant", url, token, ...rest } });

export async function connect(fake, config = {}) {
  const bridle = await startBridle({ links: linkTo(fake), ...config });
  const { links } = bridle.runtime.parts;
  await until(() => links.status().every(({ connected }) => connected));
  return { ...bridle, links, ids: () => bridle.registry.devices().map(({ id }) => id) };
}
