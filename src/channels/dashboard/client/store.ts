/** Everything that the page knows. Screens read it; the connection and the person's actions write it. */
import { computed, signal } from "@preact/signals";
import type { Right } from "../../../core/caller.js";
import { kindTraits } from "../../../devices/kinds.js";
import type { LogEvent } from "../../../observability/event-log.js";
import type { LiveDevice, LiveUpdate, Overview } from "../live.js";
import type { Me } from "../routes.js";

const tokenKey = "bridle-token";
const noticeMs = 6_000;

export interface Notice {
  text: string;
  /** `plain` goes by itself. The others stay until they are dismissed, or for `fault`, until the next action. */
  tone: "plain" | "fault" | "message";
}

export interface Exchange {
  said: string;
  reply?: string;
  runId?: string;
}

export const token = signal(localStorage.getItem(tokenKey));
export const me = signal<Me>();
/** Why the page is not live, if it is not. */
export const outage = signal<string>();
export const overview = signal<Overview>();
export const devices = signal(new Map<string, LiveDevice & { heardMs: number }>());
/** Rises when anything may have changed, so that screens fetch again. */
export const revision = signal(0);
/** What was asked here and may not be in the transcript yet. */
export const exchanges = signal<Exchange[]>([]);
export const progress = signal<LogEvent>();
export const notices = signal<Notice[]>([]);
/** A stop that was pressed here and is not yet known to have arrived. */
export const stopping = signal<"sending" | "stuck">();
/** The board's time, to the second. */
export const now = signal(Date.now());
const address = signal(location.hash);

export const route = computed(() => {
  const [path = "", search] = address.value.slice(1).split("?");
  const [, screen = "", id] = path.split("/");
  return {
    screen,
    // Unlike decodeURIComponent, this takes a mistyped address.
    id: new URLSearchParams(`id=${id ?? ""}`).get("id") ?? "",
    parameters: new URLSearchParams(search),
    pairingCode: new URLSearchParams(path).get("pair"),
  };
});

const byWords = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
export const inOrder = byWords.compare;

const isOutput = ({ kind }: LiveDevice) => kindTraits[kind].features.length > 0;

/** By room, those with none last, then readings ahead of outputs, and then by name. */
export const sortedDevices = computed(() =>
  [...devices.value.values()].sort(
    (a, b) =>
      Number(!a.room) - Number(!b.room) ||
      inOrder(a.room ?? "", b.room ?? "") ||
      Number(isOutput(a)) - Number(isOutput(b)) ||
      inOrder(a.name, b.name),
  ),
);

/** The board's clock less this browser's, as of the latest line. The phone's own may be far out. */
let skewMs: number | undefined;
export const boardNowMs = () => (skewMs === undefined ? undefined : Date.now() + skewMs);

export const may = (right: Right) => me.value?.rights.includes(right) ?? false;
export const nameOf = (deviceId: string) => devices.value.get(deviceId)?.name ?? deviceId;

export function keepToken(next: string | null): void {
  if (next === null) localStorage.removeItem(tokenKey);
  else localStorage.setItem(tokenKey, next);
  // Nothing of one caller's may stay on the screen for the next.
  location.reload();
}

export function notify(text: string, tone: Notice["tone"] = "plain"): void {
  const notice = { text, tone };
  notices.value = [...notices.value.filter((other) => other.tone === "message").slice(-2), notice];
  if (tone === "plain") setTimeout(() => dismiss(notice), noticeMs);
}

export function dismiss(...gone: Notice[]): void {
  notices.value = notices.value.filter((notice) => !gone.includes(notice));
}

export function take(update: LiveUpdate, isFirst: boolean): void {
  skewMs = update.nowMs - Date.now();
  outage.value = undefined;
  if (isFirst) now.value = update.nowMs;
  if (isFirst || update.devices?.length || update.removed?.length) {
    const next = new Map(isFirst ? [] : devices.value);
    for (const device of update.devices ?? []) next.set(device.id, { ...device, heardMs: update.nowMs });
    for (const id of update.removed ?? []) next.delete(id);
    devices.value = next;
  }
  if (update.overview) {
    overview.value = update.overview;
    revision.value++;
  }
  if (update.told) notify(update.told, "message");
  if (update.progress) progress.value = update.progress;
}

setInterval(() => {
  now.value = boardNowMs() ?? Date.now();
}, 1_000);
addEventListener("hashchange", () => {
  address.value = location.hash;
});
addEventListener("storage", ({ key }) => key === tokenKey && location.reload());
