// Asking, confirming, and saying what went wrong.

import { byId, h } from "./dom.js";

/** @param {string} message @param {"good" | "bad"} [tone] */
export function toast(message, tone = "bad") {
  const note = h(`p.notice.${tone}`, {}, message);
  byId("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), 8000);
}

// A button whose failure is shown, and which ignores a second press while it works.
export function action(label, run, style = "", attributes = {}) {
  let busy = false;
  async function onclick(event) {
    // A double click's second half may land on the button that has replaced this one.
    if (busy || event.detail > 1) return;
    busy = true;
    try {
      await run();
    } catch (error) {
      toast(error.message);
    } finally {
      busy = false;
    }
  }
  return h(style ? `button.${style}` : "button", { type: "button", onclick, ...attributes }, label);
}

/** @param {"input" | "select" | "textarea"} [tag] */
export const field = (label, name, attributes = {}, tag = "input", ...children) =>
  h("label", {}, label, h(tag, { name, ...attributes }, ...children));

export const check = (label, name, attributes = {}) =>
  h("label.check", {}, h("input", { type: "checkbox", name, ...attributes }), h("span", {}, label));

export function copyable(label, value) {
  const input = h("input.mono", {
    readonly: true,
    value,
    "aria-label": label,
    onfocus: () => input.select(),
  });
  const copy = async () => {
    await navigator.clipboard.writeText(value);
    toast("Copied.", "good");
  };
  return h("div.row.copyable", {}, input, action("Copy", copy, "", { "aria-label": `Copy: ${label}` }));
}

/**
 * A form in a dialog. `submit` gets its FormData, and a failure stays in the dialog with what was typed.
 * Without `submit` it only shows `body`. Resolves, on closing, to what `submit` returned.
 * @param {{ title: any, body: any, confirm?: string, danger?: boolean, submit?: (form: any) => any }} parts
 */
export function dialog({ title, body, confirm, danger = false, submit }) {
  return new Promise((resolve) => {
    let result;
    let saving = false;
    const progress = h("span.muted.small", { role: "status" });
    const problem = h("p.notice.bad", { role: "alert", hidden: true });
    const go = submit && h(danger ? "button.danger" : "button.primary", {}, confirm);
    const close = h(
      "button",
      { type: "button", autofocus: danger, onclick: () => box.close() },
      submit ? "Cancel" : "Close",
    );
    // A request that has left cannot be called back, so nothing offers to cancel it.
    function setSaving(now) {
      saving = go.disabled = close.disabled = now;
      progress.textContent = now ? "Waiting for the relay…" : "";
    }
    async function onsubmit(event) {
      event.preventDefault();
      if (!submit || saving) return;
      const typed = new FormData(event.target);
      problem.hidden = true;
      setSaving(true);
      try {
        result = (await submit(typed)) ?? true;
        setSaving(false);
        box.close();
      } catch (error) {
        setSaving(false);
        problem.textContent = error.message;
        problem.hidden = false;
        go.focus();
      }
    }
    const form = h(
      "form.stack",
      { onsubmit },
      h("h2", {}, title),
      body,
      problem,
      h("div.row.end", {}, progress, close, go),
    );
    const box = h("dialog", { "aria-label": form.firstChild.textContent }, form);
    box.addEventListener("cancel", (event) => saving && event.preventDefault());
    box.addEventListener("close", () => {
      // A browser lets a second Escape through.
      if (saving) return box.showModal();
      box.remove();
      resolve(result);
    });
    document.body.append(box);
    box.showModal();
    // Focusing Cancel scrolls a tall dialog past its question.
    box.scrollTop = 0;
  });
}

// `loss` says what will be gone.
export const confirmLoss = (title, loss, confirm, submit) =>
  dialog({ title, body: h("p", {}, loss), confirm, danger: true, submit });
