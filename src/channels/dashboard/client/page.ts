import type { StopReport } from "../../../safety/emergency-stop.js";
import type { PairingOffer } from "../routes.js";
import { followLive, get, type Me, post, request, SignedOut, storedToken, storeToken } from "./api.js";
import { addLine, showProgress, startChat } from "./chat.js";
import { attempt, byId, el, openDialog, quiet, toast } from "./dom.js";
import { refreshRuns } from "./runs.js";
import { refreshStatus } from "./status.js";
import { startTalk } from "./talk.js";
import { Tiles } from "./tiles.js";

const reconnectMs = 2_000;
/** The uplink's backlog and an approval's expiry change with no event. */
const refreshEveryMs = 15_000;
const refreshPauseMs = 300;

const pause = (ms: number) => new Promise((resolve) => window.setTimeout(resolve, ms));

async function signIn(): Promise<Me | undefined> {
  const code = new URLSearchParams(location.hash.slice(1)).get("pair");
  if (code) {
    history.replaceState(null, "", "/");
    await attempt(async () =>
      storeToken((await (await request("/v1/pair", { method: "POST" }, code)).json()).token),
    )();
  }
  if (!storedToken()) return undefined;
  return get<Me>("/v1/me").catch((error: Error) => void toast(error.message));
}

function wireControls(me: Me): void {
  const dialog = byId<HTMLDialogElement>("dialog");
  for (const id of ["stop", "dialog-stop"]) {
    byId(id).hidden = !me.rights.includes("stop");
    byId(id).onclick = attempt(async () => {
      dialog.close();
      toast((await post<StopReport>("/v1/stop")).summary);
    });
  }
  byId("dialog-close").onclick = () => dialog.close();
  byId("pair").hidden = !me.rights.includes("admin");
  byId("role").append(...me.roles.map((role) => el("option", { selected: role === "viewer" }, role)));
  byId("pair").onsubmit = attempt(async () => {
    const [name, role] = ["phone", "role"].map((id) => byId<HTMLInputElement>(id).value);
    const { url, qr, problem } = await post<PairingOffer>("/v1/pairings", { name, role });
    const advice = problem ?? "Scan it with the phone. It works once, within ten minutes.";
    openDialog(
      `Pair ${name} as ${role}`,
      el("img", { src: qr, alt: "QR code" }),
      el("p", {}, advice),
      quiet(url),
    );
  });
  startChat();
  if (me.voice) startTalk();
}

/** Runs `work` now, or once more after the run that is under way, however often it is called meanwhile. */
function coalesced(work: () => Promise<unknown>): () => Promise<void> {
  let [isRunning, isOwed] = [false, false];
  return async () => {
    isOwed = true;
    if (isRunning) return;
    for (isRunning = true; isOwed; await pause(refreshPauseMs)) {
      isOwed = false;
      // A lost connection is shown by the live stream.
      await work().catch(() => {});
    }
    isRunning = false;
  };
}

async function follow(me: Me): Promise<void> {
  const tiles = new Tiles(me.rights.includes("control"));
  const refresh = coalesced(() => Promise.all([refreshStatus(me), refreshRuns()]));
  window.setInterval(refresh, refreshEveryMs);
  const showConnection = (isLive: boolean) => {
    document.body.classList.toggle("offline", !isLive);
    byId("connection").textContent = isLive ? `Live · ${me.role}` : "No connection. This may be out of date.";
  };
  for (;;) {
    let isFirst = true;
    const failure = await followLive((update) => {
      if (isFirst) showConnection(true);
      tiles.apply(update, isFirst);
      isFirst = false;
      if (update.changed) void refresh();
      if (update.told) toast(addLine("reply", update.told).textContent);
      if (update.progress) showProgress(update.progress);
    }).catch((error: unknown) => error);
    if (failure instanceof SignedOut) return location.reload();
    showConnection(false);
    await pause(reconnectMs);
  }
}

window.onhashchange = () => location.reload();
const me = await signIn();
byId(me ? "site" : "sign-in").hidden = false;
byId("sign-in").onsubmit = attempt(() => {
  storeToken(byId<HTMLInputElement>("token").value.trim());
  location.reload();
});
if (me) {
  wireControls(me);
  void follow(me);
}
