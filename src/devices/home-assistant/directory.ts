/** What Home Assistant knows about its entities besides their states. */
import { type Connection, getConfig } from "home-assistant-js-websocket";
import { cleanName } from "../clean-name.js";
import type { Area } from "../device.js";
import { ownNodeId } from "../mqtt/discovery/ids.js";

const aliasesMax = 20;

interface EntityRow {
  id: string;
  platform: string;
  unique_id: string;
  device_id: string | null;
  area_id: string | null;
  hidden_by: string | null;
  aliases: unknown[];
}

interface DeviceRow {
  id: string;
  area_id: string | null;
  model: string | null;
}

interface PlaceRow {
  area_id: string;
  floor_id: string | null;
  name: string;
  aliases: unknown[];
}

export interface Listing {
  /** Stays the same when the entity is given another id. Entities with no unique id have none. */
  key?: string;
  aliases: string[];
  area?: string;
  hidden: boolean;
  /** This board announced it. */
  isOwn: boolean;
}

export interface Directory {
  /** False while Home Assistant starts or stops, when a missing entity proves nothing. */
  isRunning: boolean;
  temperatureUnit: string;
  exposed: Set<string>;
  /** Of the exposed entities, and of the others that were asked for. */
  listings: Map<string, Listing>;
  areas: Area[];
}

/** The events after which the directory may be out of date. */
export const directoryEvents = [
  ...["entity", "device", "area", "floor"].map((registry) => `${registry}_registry_updated`),
  "core_config_updated",
  "homeassistant_started",
];

const namesIn = (given: unknown[]) =>
  given
    .slice(0, aliasesMax)
    .flatMap((each) => cleanName(each) ?? [])
    .sort();

export async function fetchExposed(connection: Connection): Promise<Set<string>> {
  const { exposed_entities: exposed } = await connection.sendMessagePromise<{
    exposed_entities: Record<string, { conversation?: boolean }>;
  }>({ type: "homeassistant/expose_entity/list" });
  return new Set(Object.keys(exposed).filter((id) => exposed[id]?.conversation));
}

export async function fetchDirectory(
  connection: Connection,
  others: string[],
  siteName: string,
): Promise<Directory> {
  const list = <Row>(registry: string) =>
    connection.sendMessagePromise<Row[]>({ type: `config/${registry}_registry/list` });
  const [config, exposed, devices, areas, floors] = await Promise.all([
    getConfig(connection),
    fetchExposed(connection),
    list<DeviceRow>("device"),
    list<PlaceRow>("area"),
    list<PlaceRow>("floor"),
  ]);
  const rows = await connection.sendMessagePromise<Record<string, EntityRow | null>>({
    type: "config/entity_registry/get_entries",
    entity_ids: [...new Set([...exposed, ...others])],
  });
  const devicesById = new Map(devices.map((device) => [device.id, device]));
  const ownPrefix = `${ownNodeId(siteName)}_`;
  const listingOf = (row: EntityRow | null): Listing => {
    const device = devicesById.get(row?.device_id ?? "");
    const mayBeOwn = row?.platform === "mqtt" && row.unique_id.startsWith(ownPrefix);
    return {
      key: row?.id,
      aliases: namesIn(row?.aliases ?? []),
      area: row?.area_id ?? device?.area_id ?? undefined,
      hidden: Boolean(row?.hidden_by),
      // The prefix alone would also fit a board whose name begins with this one's.
      isOwn: mayBeOwn && (device?.model ?? siteName) === siteName,
    };
  };
  return {
    isRunning: config.state === "RUNNING",
    temperatureUnit: config.unit_system.temperature,
    exposed,
    listings: new Map(Object.entries(rows).map(([id, row]) => [id, listingOf(row)])),
    areas: areas.map(({ area_id: id, name, aliases, floor_id }) => {
      const floor = floors.find((each) => each.floor_id === floor_id);
      return {
        ...{ id, name: cleanName(name) ?? id, aliases: namesIn(aliases) },
        ...(floor && { floor: cleanName(floor.name), floorAliases: namesIn(floor.aliases) }),
      };
    }),
  };
}

const agesTemplate = `{% set time = now().timestamp() %}[{% for id in ids %}{% set state = states[id] %}
{{- ((time - state.last_reported.timestamp()) * 1000) | int if state else None }},{% endfor %}]`;

/**
 * How long ago each entity last reported, changed or not. A repeated value causes no event, and the time in a listed
 * state is cached, so only a template can tell. It also keeps the difference of the two clocks out.
 */
export async function fetchAgesMs(connection: Connection, ids: string[]): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const agesMs = await new Promise<(number | null)[]>((resolve, reject) => {
    const onLost = () => reject(new Error("it closed the connection"));
    connection.addEventListener("disconnected", onLost);
    const subscribed = connection.subscribeMessage<{ result?: (number | null)[]; error?: string }>(
      ({ result, error }) => {
        connection.removeEventListener("disconnected", onLost);
        subscribed.then((unsubscribe) => unsubscribe()).catch(reject);
        if (Array.isArray(result)) resolve(result);
        else reject(new Error(`it cannot tell the age of its states (${error})`));
      },
      { type: "render_template", template: agesTemplate, variables: { ids }, report_errors: true },
      { resubscribe: false },
    );
    subscribed.catch(reject);
  });
  return new Map(
    ids.flatMap((id, index) => (typeof agesMs[index] === "number" ? [[id, Math.max(agesMs[index], 0)]] : [])),
  );
}
