// Asking, confirming, and saying what went wrong.

import { messageOf } from "./api.js";
import { byId, h } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */

/** @param {string} message @param {"good" | "bad"} [tone] */
export function toast(message, tone = "bad") {
  const note = h(`p.notice.${tone}`, {}, message);
  byId("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), 8000);
}

/**
 * A button whose failure is shown, and which ignores a second press while it works.
 * @param {Child} label @param {() => unknown} run @param {Attributes} [attributes]
 */
export function action(label, run, style = "", attributes = {}) {
  let busy = false;
  /** @param {MouseEvent} event */
  async function onclick(event) {
    // A double click's second half may land on the button that has replaced this one.
    if (busy || event.detail > 1) return;
    busy = true;
    try {
      await run();
    } catch (error) {
      toast(messageOf(error));
    } finally {
      busy = false;
    }
  }
  return h(style ? `button.${style}` : "button", { type: "button", onclick, ...attributes }, label);
}

/**
 * @param {Child} label @param {string} name @param {Attributes} [attributes]
 * @param {"input" | "select" | "textarea"} [tag] @param {Child[]} children
 */
export const field = (label, name, attributes = {}, tag = "input", ...children) =>
  h("label", {}, label, h(tag, { name, ...attributes }, ...children));

/** What was typed or chosen in a field. @param {FormData} form @param {string} name */
export const typed = (form, name) => String(form.get(name) ?? "");

/** @param {Child} label @param {string} name @param {Attributes} [attributes] */
export const check = (label, name, attributes = {}) =>
  h("label.check", {}, h("input", { type: "checkbox", name, ...attributes }), h("span", {}, label));

/** @param {string} label @param {string} value */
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

/** @template Result @typedef {Result extends void | null ? true : Result} Submitted */

/**
 * A form in a dialog. `submit` gets its FormData, and a failure stays in the dialog with what was typed.
 * Without `submit` it only shows `body`. Resolves, on closing, to what `submit` returned.
 * @template [Result=void]
 * @param {{ title: Child, body: Child, confirm?: string, cancel?: string, danger?: boolean,
 *   submit?: (form: FormData) => Result | Promise<Result> }} parts
 * @returns {Promise<Submitted<Result> | undefined>}
 */
export function dialog({ title, body, confirm, cancel = "Cancel", danger = false, submit }) {
  return new Promise((resolve) => {
    /** @type {Submitted<Result> | undefined} */
    let result;
    let saving = false;
    const progress = h("span.muted.small", { role: "status" });
    const problem = h("p.notice.bad", { role: "alert", hidden: true });
    const go = h(danger ? "button.danger" : "button.primary", {}, confirm);
    const close = h(
      "button",
      { type: "button", autofocus: danger, onclick: () => box.close() },
      submit ? cancel : "Close",
    );
    // A request that has left cannot be called back, so nothing offers to cancel it.
    /** @param {boolean} now */
    function setSaving(now) {
      saving = go.disabled = close.disabled = now;
      progress.textContent = now ? "Waiting for the relay…" : "";
    }
    /** @param {SubmitEvent} event */
    async function onsubmit(event) {
      event.preventDefault();
      if (!submit || saving) return;
      const given = new FormData(form);
      problem.hidden = true;
      setSaving(true);
      try {
        result = /** @type {Submitted<Result>} */ ((await submit(given)) ?? true);
        setSaving(false);
        box.close();
      } catch (error) {
        setSaving(false);
        problem.textContent = messageOf(error);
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
      h("div.row.end", {}, progress, close, submit && go),
    );
    const box = h("dialog", { "aria-label": form.firstChild?.textContent }, form);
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

/**
 * @template Result
 * @param {Child} title @param {Child} loss What will be gone.
 * @param {string} confirm @param {(form: FormData) => Result | Promise<Result>} submit
 */
export const confirmLoss = (title, loss, confirm, submit) =>
  dialog({ title, body: h("p", {}, loss), confirm, danger: true, submit });
