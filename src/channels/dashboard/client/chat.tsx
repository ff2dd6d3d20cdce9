/** Ask. The conversation is the board's own transcript, so whatever a "yes" would answer is on the screen. */
import { Fragment } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../core/errors.js";
import type { TurnResult } from "../../../pipeline/turn.js";
import type { StoredTurn } from "../../../sessions/sessions.js";
import { send, useGet } from "./api.js";
import { type Exchange, exchanges, me, nameOf, progress } from "./store.js";
import { type Recording, record } from "./talk.js";
import { Action, Form } from "./widgets.js";

const session = "dashboard";

/** Shows the words at once, and the reply until the transcript has it. */
async function converse(said: string, answer: Promise<Partial<Exchange>>): Promise<void> {
  const exchange: Exchange = { said };
  progress.value = undefined;
  exchanges.value = [...exchanges.value.filter(({ reply }) => reply === undefined), exchange];
  const answered = await answer.catch((error) => ({ reply: messageOf(error) }));
  exchanges.value = exchanges.value.map((each) => (each === exchange ? { said, ...answered } : each));
}

export const ask = (text: string) => converse(text, send<TurnResult>("POST", "/v1/ask", { text, session }));

async function sendSpeech(wav: Blob): Promise<Partial<Exchange>> {
  const {
    transcript: said,
    audio,
    ...result
  } = await send<TurnResult & { transcript: string; audio?: string }>(
    "POST",
    `/v1/voice?session=${session}`,
    wav,
  );
  if (audio) new Audio(`data:audio/wav;base64,${audio}`).play().catch(() => {});
  return { ...result, said };
}

function stepInWords(): string {
  const { type, data = {}, session: from } = progress.value ?? {};
  if (!from?.endsWith(`/${session}`)) return "…";
  if (type === "proposed") return `Understood as “${data.line}”…`;
  return `${nameOf(String(data.device))}: ${type === "intent" ? "sending" : data.status}…`;
}

export function Chat() {
  const { data: turns } = useGet<StoredTurn<TurnResult>[]>(`/v1/sessions/${session}`);
  const log = useRef<HTMLDivElement>(null);
  const past = (turns ?? []).flatMap(({ said, result }): Exchange[] => (result ? [{ ...result, said }] : []));
  const all = [...past, ...exchanges.value.filter(({ runId }) => !past.some((turn) => turn.runId === runId))];
  const last = all.at(-1);
  useEffect(() => {
    const toEnd = () => log.current?.scrollTo(0, log.current.scrollHeight);
    const resizes = new ResizeObserver(toEnd);
    if (log.current) resizes.observe(log.current);
    return () => resizes.disconnect();
  }, [all.length, last?.reply]);
  return (
    <aside class="chat" aria-label="Ask">
      <div ref={log} role="log">
        {turns?.length === 0 && !last && (
          <p class="empty">Ask about a device, tell one what to do, or say what should happen and when.</p>
        )}
        {all.map(({ said, reply, runId }, index) => (
          <Fragment key={runId ?? index}>
            <p class="said">{said}</p>
            <p class="reply" aria-busy={reply === undefined}>
              {reply ?? stepInWords()}
            </p>
          </Fragment>
        ))}
      </div>
      <Form
        class="inline"
        submit="Send"
        disabled={!turns}
        act={(read, form) => {
          void ask(read("text"));
          form.reset();
        }}
      >
        <input
          name="text"
          aria-label="What would you like?"
          placeholder="What would you like?"
          maxLength={500}
          autocomplete="off"
          required
        />
        {me.value?.voice && navigator.mediaDevices && turns && <Talk />}
      </Form>
    </aside>
  );
}

function Talk() {
  const [recording, setRecording] = useState<Recording>();
  const start = async () => {
    const started = await record();
    setRecording(started);
    void converse("…", started.wav.finally(() => setRecording(undefined)).then(sendSpeech));
  };
  return (
    <Action pressed={recording !== undefined} act={recording?.finish ?? start}>
      {recording ? "Done" : "Talk"}
    </Action>
  );
}
