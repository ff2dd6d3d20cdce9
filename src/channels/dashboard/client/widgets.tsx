/** The pieces that every screen is built from. */
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../core/errors.js";
import type { Fetched } from "./api.js";
import { dismiss, notices, notify } from "./store.js";

/** The longest gap between the two taps of a double tap. */
const doubleTapMs = 600;
const fingerPx = 40;
/** What has only just appeared cannot have been read. */
const readingMs = 1_000;

interface Children {
  children?: ComponentChildren;
}

let lastTap = { atMs: Number.NEGATIVE_INFINITY, x: 0, y: 0 };

/** The second tap of a double tap is not meant for whatever has moved under the finger since the first. */
function isEcho({ timeStamp, clientX: x, clientY: y, detail }: MouseEvent): boolean {
  const last = lastTap;
  if (detail === 0) return false;
  lastTap = { atMs: timeStamp, x, y };
  return timeStamp - last.atMs < doubleTapMs && Math.hypot(x - last.x, y - last.y) < fingerPx;
}

/** Runs one piece of work at a time, and tells of its failure. */
export function useWork(): [isBusy: boolean, run: (work: () => unknown) => Promise<void>] {
  const [isBusy, setBusy] = useState(false);
  const isRunning = useRef(false);
  const run = async (work: () => unknown) => {
    if (isRunning.current) return;
    isRunning.current = true;
    setBusy(true);
    dismiss(...notices.value.filter(({ tone }) => tone === "fault"));
    try {
      await work();
    } catch (error) {
      notify(messageOf(error), "fault");
    }
    isRunning.current = false;
    setBusy(false);
  };
  return [isBusy, run];
}

interface ActionProps extends Children {
  act(): unknown;
  look?: "primary" | "danger" | "quiet";
  label?: string;
  pressed?: boolean;
  disabled?: boolean;
  /** It takes no tap until there has been time to read what it is for. */
  isWeighty?: boolean;
}

export function Action({ act, look, label, pressed, disabled, isWeighty, children }: ActionProps) {
  const [isBusy, run] = useWork();
  const [isArmed, setArmed] = useState(!isWeighty);
  useEffect(() => {
    const timer = isWeighty ? setTimeout(() => setArmed(true), readingMs) : undefined;
    return () => clearTimeout(timer);
  }, []);
  return (
    <button
      type="button"
      class={look}
      aria-label={label}
      aria-pressed={pressed}
      aria-busy={isBusy}
      disabled={disabled || !isArmed}
      onClick={(event) => isEcho(event) || run(act)}
    >
      {children}
    </button>
  );
}

/** Asks in place. A dialog would cover the stop. */
export function Confirm({ act, question, children }: Children & { act(): unknown; question: string }) {
  const [isAsking, setAsking] = useState(false);
  if (!isAsking) return <Action act={() => setAsking(true)}>{children}</Action>;
  return (
    <div class="confirm">
      <span>{question}</span>
      <div class="buttons">
        <Action key="yes" look="danger" isWeighty act={async () => [await act(), setAsking(false)]}>
          Yes
        </Action>
        <Action act={() => setAsking(false)}>No</Action>
      </div>
    </div>
  );
}

interface FormProps extends Children {
  submit: string;
  act(read: (name: string) => string, form: HTMLFormElement): unknown;
  class?: string;
  disabled?: boolean;
}

export function Form({ submit, act, disabled, children, ...rest }: FormProps) {
  const [isBusy, run] = useWork();
  return (
    <form
      class={rest.class ?? "form"}
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        const data = new FormData(form);
        void run(() => act((name) => data.getAll(name).join(",").trim(), form));
      }}
    >
      {children}
      <button
        type="submit"
        class="primary"
        aria-busy={isBusy}
        disabled={disabled}
        onClick={(event) => isEcho(event) && event.preventDefault()}
      >
        {submit}
      </button>
    </form>
  );
}

export function Labelled({ text, children }: Children & { text: string }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label class="labelled">
      <span>{text}</span>
      {children}
    </label>
  );
}

export function Section({ title, children }: Children & { title: string }) {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export type Tone = "good" | "warn" | "bad" | "idle";

interface RowProps extends Children {
  title: ComponentChildren;
  detail?: ComponentChildren;
  href?: string;
  tone?: Tone;
}

/** One item of a `ul.rows`. Its children are its buttons. */
export function Row({ title, detail, href, tone, children }: RowProps) {
  const Text = href ? "a" : "div";
  return (
    <li class="row" data-tone={tone}>
      <Text class="text" href={href}>
        <span>{title}</span>
        {detail && <small>{detail}</small>}
      </Text>
      {children}
    </li>
  );
}

/** A long list is drawn a part at a time. */
export function Paged<T>({
  items,
  size,
  children,
}: {
  items: T[];
  size: number;
  children(shown: T[]): ComponentChildren;
}) {
  const [count, setCount] = useState(size);
  return (
    <>
      {children(items.slice(0, count))}
      {items.length > count && (
        <button type="button" class="more" onClick={() => setCount(count * 3)}>
          Show more ({items.length - count} left)
        </button>
      )}
    </>
  );
}

export function Loaded<T>({
  from: { data, error },
  children,
}: {
  from: Fetched<T>;
  children(data: T): ComponentChildren;
}) {
  return <>{data === undefined ? <p class="empty">{error ?? "Loading…"}</p> : children(data)}</>;
}

export function Choices<T extends string>(props: {
  of: Record<T, string>;
  chosen: T;
  choose(key: NoInfer<T>): void;
}) {
  return (
    <div class="segments">
      {(Object.keys(props.of) as T[]).map((key) => (
        <button key={key} type="button" aria-pressed={key === props.chosen} onClick={() => props.choose(key)}>
          {props.of[key]}
        </button>
      ))}
    </div>
  );
}

export function Search({
  text,
  value,
  change,
}: {
  text: string;
  value: string;
  change(value: string): void;
}) {
  return (
    <input
      type="search"
      aria-label={text}
      placeholder={text}
      value={value}
      onInput={(event) => change(event.currentTarget.value)}
    />
  );
}

export const linkTo = (screen: string, id: string) => `#/${screen}/${encodeURIComponent(id)}`;
