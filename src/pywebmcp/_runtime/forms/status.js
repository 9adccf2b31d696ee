/** What the person sees of a form's state. Every rule has no specificity, so the page's own styles win. */

const STYLE = `
  :where([data-webmcp-state="agent-active"]) { outline: 2px dashed #4f46e5; outline-offset: 6px; }
  :where([data-webmcp-state="submitting"]) { opacity: .65; cursor: progress; }
  :where([data-webmcp-state="error"]) { outline: 2px solid #c0262d; outline-offset: 6px; }
  :where(.webmcp-status) { margin: 0 0 12px; padding: 10px 12px; border-radius: 6px; white-space: pre-line;
    border: 1px solid #15803d; background: #15803d1a; }
  :where(.webmcp-status[role="alert"]) { border-color: #c0262d; background: #c0262d1a; }
  :where(.webmcp-status button) { display: block; margin-top: 8px; }`;

const sheet = new CSSStyleSheet();
sheet.replaceSync(STYLE);
document.adoptedStyleSheets.push(sheet);

/** @param {HTMLFormElement} form */
export const stateOf = (form) => form.getAttribute("data-webmcp-state");

/** @param {HTMLFormElement} form */
export const isBusy = (form) => stateOf(form) === "submitting";

/** @param {HTMLFormElement} form @param {"agent-active" | "submitting" | "error" | ""} state */
export const setState = (form, state) => {
  if (state) form.setAttribute("data-webmcp-state", state);
  else form.removeAttribute("data-webmcp-state");
  form.ariaBusy = state === "submitting" ? "true" : null;
};

/**
 * @param {HTMLFormElement} form
 * @param {string} text
 * @param {boolean} failed
 * @param {() => void} [putBack] Offered as a button, where the agent's values were taken out.
 */
export const showOutcome = (form, text, failed, putBack) => {
  setState(form, failed ? "error" : "");
  form.querySelector(".webmcp-status")?.remove();
  if (!text) return;
  const box = Object.assign(document.createElement("div"), { className: "webmcp-status", textContent: text });
  box.role = failed ? "alert" : "status";
  if (putBack) {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.textContent = "Fill in the agent’s values again";
    button.onclick = () => {
      putBack();
      button.remove();
    };
    box.append(button);
  }
  form.prepend(box);
};
