import { BrokerConnection } from "../../mqtt/connection.js";
import type { BrokerSettings } from "../../mqtt/settings.js";
import { matchesFilter } from "../../mqtt/topics.js";
import type { Automation } from "../automation.js";
import type { AutomationParts } from "../parts.js";
import type { TriggerListener } from "./trigger.js";

const payloadBytesMax = 4_096;

/** Sets automations off by the messages on one broker. A retained message is no request. */
export function listenForMessages(
  link: string,
  settings: BrokerSettings,
  automations: Automation[],
  listener: TriggerListener,
  { clock, alerts, resolvePath }: AutomationParts & { resolvePath(path: string): string },
): BrokerConnection {
  const key = `triggers:${link}`;
  const topics = [...new Set(automations.flatMap(({ definition }) => definition.mqtt?.topic ?? []))];
  // A second client with the link's own id would knock the link off the broker.
  const client_id = settings.client_id && `${settings.client_id}-triggers`;
  const connection: BrokerConnection = new BrokerConnection(
    { ...settings, client_id },
    {
      ...{ clock, resolvePath, payloadBytesMax },
      async onConnect() {
        const denied = await connection.subscribe(topics);
        if (denied.length > 0)
          alerts.raise(key, `The broker of ${link} did not let me listen to ${denied.join(", ")}.`);
        else alerts.clear(key, `Automations hear their messages on ${link} again.`);
      },
      onMessage({ topic, payload, retained }) {
        for (const automation of retained ? [] : automations) {
          const { topic: filter = "", payload: wanted } = automation.definition.mqtt ?? {};
          if (
            matchesFilter(filter, topic) &&
            (wanted === undefined || wanted === payload.toString().trim())
          ) {
            listener.fire(automation, { isPersonal: true });
          }
        }
      },
    },
  );
  return connection;
}
