/** Notices that a call waits for a person, and passes on what they said. */

import { calls, formFor } from "./page.js";

/** @param {any} news @param {string} [name] The tool that it is about, if that is known. */
const tell = (news, name) => {
  const open = [...calls.values()].filter((call) => call.wake && !call.prompt);
  const call =
    open.find((each) => each.name === name) ?? (/^(approval|dialog)$/.test(news.prompt?.kind) ? open[0] : undefined);
  if (call) call.prompt = news.prompt;
  call?.wake?.(news);
};

/** @param {Element | undefined} form @param {string} name */
export const askAbout = (form, name) => {
  if (!form || form.hasAttribute("toolautosubmit")) return;
  const controls = /** @type {any[]} */ ([...form.querySelectorAll("input, select, textarea")]);
  const isSent = (/** @type {any} */ each) =>
    each.name &&
    !/^(hidden|submit|button|file)$/.test(each.type) &&
    (each.checked || !/^(radio|checkbox)$/.test(each.type));
  const fields = controls
    .filter(isSent)
    .map((each) => [
      each.name,
      each.type === "password"
        ? "(hidden)"
        : each.selectedOptions
          ? [...each.selectedOptions].map((option) => option.label).join(", ")
          : each.value,
    ]);
  tell({ prompt: { kind: "form", text: form.getAttribute("tooldescription"), fields } }, name);
};

/** @param {import("./page.js").Call | undefined} call @param {string | undefined} kind @param {boolean} yes */
export const passOn = (call, kind, yes) => {
  const form = call && kind === "form" && formFor(call.name);
  if (kind === "approval") {
    const buttons = document.querySelector("webmcp-approval")?.shadowRoot?.querySelectorAll("button");
    buttons?.[yes ? 1 : 0].click();
  } else if (!yes) {
    call?.wake?.({ declined: true });
    call?.controller.abort();
  } else if (form) {
    const valid = /** @type {any} */ (form).noValidate || HTMLFormElement.prototype.checkValidity.call(form);
    const submitter = /** @type {any} */ (form.querySelector("[type=submit], button:not([type])"));
    if (valid) HTMLFormElement.prototype.requestSubmit.call(form, submitter);
    else {
      const invalid = /** @type {any[]} */ ([...form.querySelectorAll(":invalid[name]")]);
      call.wake?.({ error: invalid.map((each) => `${each.name}: ${each.validationMessage}`).join("\n") });
      call.controller.abort();
    }
  }
};

addEventListener(
  "webmcp:approval",
  (/** @type {any} */ { detail: { text, arguments: fields, isBuiltIn, tool } }) =>
    tell({ prompt: { kind: isBuiltIn ? "approval" : "dialog", text, fields } }, tool),
  true,
);
const dialogs = new MutationObserver((changes) => {
  const dialog =
    calls.size &&
    changes.map((change) => /** @type {HTMLElement} */ (change.target)).find((each) => each.matches("dialog:modal"));
  // A tool may also open a dialog as its work and then return.
  if (dialog)
    setTimeout(
      () =>
        dialog.matches(":modal") && tell({ prompt: { kind: "dialog", text: dialog.textContent?.trim(), fields: [] } }),
      250,
    );
});
export const watchDialogs = () => dialogs.observe(document, { subtree: true, attributeFilter: ["open"] });
watchDialogs();
