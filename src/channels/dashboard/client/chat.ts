import type { LogEvent } from "../../../observability/event-log.js";
import type { TurnResult } from "../../../pipeline/turn.js";
import { post } from "./api.js";
import { attempt, byId, el } from "./dom.js";

export const session = "dashboard";
const linesMax = 100;

/** The reply that is on its way. */
let pending: HTMLElement | undefined;

export function addLine(className: "said" | "reply", text: string): HTMLElement {
  const chat = byId("chat");
  const line = el("p", { className }, text);
  chat.append(line);
  if (chat.children.length > linesMax) chat.firstChild?.remove();
  chat.scrollTop = chat.scrollHeight;
  return line;
}

/** Shows each step of the turn as it happens, and then the reply in their place. */
export async function awaitReply(reply: Promise<string>): Promise<void> {
  const line = addLine("reply", "…");
  pending = line;
  line.textContent = await reply.catch((error: Error) => error.message);
  if (pending === line) pending = undefined;
  byId("chat").scrollTop = byId("chat").scrollHeight;
}

export function showProgress({ type, data, session: from }: LogEvent): void {
  if (!pending || !from?.endsWith(`/${session}`)) return;
  if (type === "proposed") pending.textContent = `Understood as “${data.line}”…`;
  else pending.textContent = `${data.device}: ${type === "intent" ? "sending" : data.status}…`;
}

export function startChat(): void {
  const input = byId<HTMLInputElement>("text");
  byId("ask").onsubmit = attempt(() => {
    const text = input.value;
    input.value = "";
    addLine("said", text);
    return awaitReply(post<TurnResult>("/v1/ask", { text, session }).then(({ reply }) => reply));
  });
}
