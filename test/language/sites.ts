/** Invented sites, and a one-line form of what was understood. */
import type { Area, Device, Kind, Site, State } from "../../src/devices/device.js";
import { buildDevice, type DeviceSpec } from "../../src/devices/spec.js";
import { createRuntime, SimulatedClock } from "../../src/index.js";
import { Language, type Scene, type Understanding } from "../../src/language/index.js";

type Declared = [kind: Kind, name: string, area?: string, spec?: DeviceSpec & { state?: State }];

export function makeSite(areas: Record<string, [string, string?]>, declared: Record<string, Declared>) {
  const devices = new Map<string, Device>();
  const states = new Map<string, State>();
  const site = {
    version: 0,
    devices: () => [...devices.values()],
    areas: (): Area[] =>
      Object.entries(areas).map(([id, [name, floor]]) => ({ id, name, floor, aliases: [] })),
    device: (id: string) => devices.get(id),
    state: (id: string) => states.get(id) ?? {},
    add(id: string, [kind, name, area, spec]: Declared) {
      devices.set(id, buildDevice(id, "sim", { kind, name, area, ...spec }, "configured"));
      states.set(id, spec?.state ?? {});
      site.version++;
    },
  } satisfies Site & { add: unknown };
  for (const [id, device] of Object.entries(declared)) site.add(id, device);
  return site;
}

const dimmable = { features: ["on", "brightness", "color", "color_temp"] };
const variable = { features: ["on", "speed"] };

export const inn = makeSite(
  {
    snug: ["Snug", "Ground Floor"],
    scullery: ["Scullery", "Ground Floor"],
    attic: ["Attic", "First Floor"],
    room1: ["Guest Room 1", "First Floor"],
    room2: ["Guest Room 2", "First Floor"],
    court: ["Courtyard"],
  },
  {
    sconce: ["light", "Brass Sconce", "snug", { ...dimmable, state: { on: true, brightness: 60 } }],
    globe: ["light", "Globe Lamp", "snug", { ...dimmable, state: { on: false } }],
    strip: ["light", "Scullery Light", "scullery", { ...dimmable, state: { on: true } }],
    bulb1: ["light", "Bedside Light", "room1", { ...dimmable, state: { on: false } }],
    bulb2: ["light", "Bedside Light", "room2", { ...dimmable, state: { on: false } }],
    lantern: ["light", "Morning Glory Lantern", "court", { state: { on: false } }],
    hood: ["fan", "Hob Fan", "scullery", { ...variable, state: { on: true, speed: 40 } }],
    whirl: ["fan", "Gable Fan", "attic", { ...variable, state: { on: false } }],
    drapes: ["cover", "Velvet Curtains", "snug", { class: "curtain", state: { position: 100 } }],
    dormer: ["cover", "Dormer Window", "attic", { class: "window", state: { position: 0 } }],
    coach: ["cover", "Coach Door", "court", { class: "garage", state: { position: 30 } }],
    wicket: ["lock", "Wicket Lock", "court", { state: { locked: true } }],
    street: ["lock", "Street Door", "snug", { state: { locked: false } }],
    stat: [
      "climate",
      "Snug Thermostat",
      "snug",
      { state: { on: true, target_temperature: 20, current_temperature: 18.5 } },
    ],
    jukebox: [
      "media_player",
      "Jukebox",
      "snug",
      { class: "speaker", state: { on: true, playback: "playing", volume: 30 } },
    ],
    telly: ["media_player", "Bar Telly", "snug", { class: "tv", state: { on: false, playback: "idle" } }],
    dusty: ["vacuum", "Dusty", "scullery", { state: { activity: "docked" } }],
    urn: ["switch", "Tea Urn Plug", "scullery", { class: "outlet", state: { on: false } }],
    gong: ["button", "Dinner Gong", "scullery"],
    scene: ["select", "Bar Mood", "snug", { options: ["Quiet Night", "Quiz", "Party"] }],
    safe: ["lock", "Strongroom", "attic", { hidden: true }],
    damp: ["sensor", "Attic Humidity", "attic", { class: "humidity", unit: "%", state: { value: 71 } }],
  },
);

export const farm = makeSite(
  { tunnel: ["Polytunnel"], orchard: ["Orchard"], dairy: ["Dairy"], forge: ["Smithy"] },
  {
    bay1: ["valve", "Bay 1 Valve", "tunnel", { aliases: ["pepper line"], state: { position: 0 } }],
    bay2: ["valve", "Bay 2 Valve", "tunnel", { purpose: "waters the melons", state: { position: 100 } }],
    pears: ["valve", "Pear Soaker", "orchard", { open_close_only: true, state: { position: 0 } }],
    north: ["cover", "North Vent", "tunnel", { class: "window", state: { position: 0 } }],
    south: ["cover", "South Vent", "tunnel", { class: "window", state: { position: 50 } }],
    bore: ["switch", "Borehole Pump", "orchard", { class: "pump", state: { on: true } }],
    milk: ["switch", "Milk Pump", "dairy", { class: "pump", state: { on: false } }],
    churn: ["switch", "Buttermaker", "dairy", { state: { on: true } }],
    cold: ["switch", "Vat Chiller", "dairy", { safety: { essential: true }, state: { on: true } }],
    boiler: ["switch", "Wash Water Heater", "dairy", { state: { on: false } }],
    uvc: ["switch", "UVC", "dairy", { state: { on: false } }],
    flap: ["valve", "Grinder Damper", "forge", { class: "air", state: { position: 0 } }],
    flood: ["light", "Anvil Light", "forge", { state: { on: false } }],
    rate: ["number", "Paddle Speed", "dairy", { min: 0, max: 300, unit: "rpm", state: { value: 60 } }],
    vat: ["sensor", "Vat Temperature", "dairy", { class: "temperature", unit: "°C", state: { value: 3.8 } }],
    trough: ["sensor", "Trough Level", "orchard", { unit: "%", state: { value: 44 } }],
  },
);

export const teahouse = makeSite(
  { hall: ["茶室", "一楼"], deck: ["阳台", "二楼"], store: ["仓库", "一楼"] },
  {
    paper: ["light", "纸灯", "hall", { ...dimmable, state: { on: true } }],
    wall: ["light", "壁灯", "hall", { ...dimmable, state: { on: false } }],
    deck: ["light", "阳台灯", "deck", { ...dimmable, state: { on: false } }],
    fan: ["fan", "换气扇", "store", { ...variable, state: { on: true } }],
    bamboo: ["cover", "竹帘", "hall", { class: "curtain", state: { position: 0 } }],
    ac: [
      "climate",
      "茶室空调",
      "hall",
      { state: { on: true, target_temperature: 24, current_temperature: 27 } },
    ],
    pump: ["switch", "鱼池水泵", "deck", { state: { on: false } }],
    door: ["lock", "仓库门", "store", { state: { locked: true } }],
    audio: ["media_player", "小音响", "hall", { state: { on: true, playback: "playing" } }],
    robot: ["vacuum", "小白", "store", { state: { activity: "docked" } }],
    heat: ["sensor", "仓库温度", "store", { class: "temperature", unit: "°C", state: { value: 16 } }],
  },
);

/** It lends its calendar, and has no devices or automations of its own. */
const bare = await createRuntime({
  config: { model: "none" },
  storage: "memory",
  clock: new SimulatedClock(),
});

export function languageOf(site: Site): Language {
  const { automations } = bare.parts.language;
  return Object.assign(new Language(site, "en", () => {}), { automations });
}

/** The gist of what the exact forms and the reader make of some words. */
export async function heard(site: Site, utterance: string, scene: Scene = {}) {
  return gist((await languageOf(site).read(utterance, scene))?.understanding);
}

/** What comes of a line of the llama.cpp model's when it has the only opinion. `choice` is its pick from a shortlist. */
export function interpretLine(
  site: Site,
  line: string,
  utterance: string,
  scene: Scene = {},
  { choice = "none", confidence = 0.9 } = {},
) {
  const propose = async ({ shortlist }) => ({ line: shortlist ? choice : line, confidence });
  return languageOf(site).consult(utterance, scene, undefined, propose);
}

function command({ device, set, for: lasting }) {
  const changes = Object.entries<{ by?: number; loose?: boolean; toggle?: true }>(set).map(
    ([field, change]) => {
      if (change.by === undefined) return `${field}=${change.toggle ? "toggle" : change}`;
      return `${field}${change.by > 0 ? "+" : "-"}${change.loose ? "" : Math.abs(change.by)}`;
    },
  );
  return [device, ...changes, lasting].filter(Boolean).join(" ");
}

function rule({ do: steps = [], resume_within: _, ...keys }) {
  const told = steps.map((step) => (step.device ? command(step) : Object.entries(step).flat(2).join(" ")));
  return `[${Object.values(keys)
    .filter((value) => typeof value !== "object")
    .join(", ")}] ${told.join(", ")}`;
}

/** `bore on=true 20s`, `globe brightness+`, `[06:00] north position=100`, `ask north south`, or `pass`. */
export function gist(understanding: Understanding | undefined): string {
  if (!understanding) return "pass";
  if (understanding.kind === "question") return ["ask", ...understanding.question.candidates].join(" ");
  if (understanding.kind !== "calls") return understanding.kind;
  return understanding.calls
    .flatMap(({ tool, input }) => {
      if (tool === "set") return command(input);
      if (input.sources) return [...input.now.map(command), ...input.sources.map(rule)];
      const { devices = [], said: _, locale: __, ...rest } = input;
      return [tool, ...devices, ...Object.values(rest)].join(" ");
    })
    .join("; ");
}
