type Child = Node | string | false | undefined;

/** Children are appended as nodes or text, never parsed, so a device's name or a reply stays text. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}

export function byId<Element extends HTMLElement = HTMLElement>(id: string): Element {
  return document.getElementById(id) as Element;
}

export const quiet = (text: string) => el("p", { className: "quiet" }, text);

let hideToast: number | undefined;

export function toast(text: string): void {
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  window.clearTimeout(hideToast);
  hideToast = window.setTimeout(
    () => {
      byId("toast").hidden = true;
    },
    4_000 + 50 * text.length,
  );
}

/** A handler whose failure is shown to the person. */
export function attempt(work: () => unknown): (event?: Event) => Promise<void> {
  return async (event) => {
    event?.preventDefault();
    try {
      await work();
    } catch (error) {
      toast(error instanceof Error ? error.message : String(error));
    }
  };
}

export function button(label: string, work: () => unknown, properties: Partial<HTMLButtonElement> = {}) {
  return el("button", { type: "button", onclick: attempt(work), ...properties }, label);
}

const shown = new WeakMap<HTMLElement, string>();

/** Redraws only when the data has changed, so that focus and a finger on its way are not lost. */
export function draw<Data>(parent: HTMLElement, data: Data, children: (data: Data) => Node[]): void {
  const json = JSON.stringify(data);
  if (shown.get(parent) === json) return;
  shown.set(parent, json);
  parent.replaceChildren(...children(data));
}

export function openDialog(title: string, ...children: Node[]): void {
  byId("dialog-title").textContent = title;
  byId("dialog-body").replaceChildren(...children);
  const dialog = byId<HTMLDialogElement>("dialog");
  if (!dialog.open) dialog.showModal();
}

export function when(time: string): string {
  return new Date(time).toLocaleString([], {
    weekday: "short",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  });
}
