/** One parameter's control. It outlives changes to the schema, so that what was typed in it stays. */

import { fill, h, newId } from "./dom.js";
import { choicesOf, readValue, typesOf } from "./values.js";

/** @param {string} name @param {import("./values.js").Kind} kind */
export const createField = (name, kind) => {
  const id = newId();
  const shared = { id, class: kind, "aria-describedby": `${id}-help`, autocomplete: "off", spellcheck: "false" };
  // Not `type="number"`, which would round a long integer.
  const control = h(kind === "choice" ? "select" : kind === "number" ? "input" : "textarea", shared);
  const type = h("span", "muted");
  const help = h("p", { id: `${id}-help`, class: "muted" });
  const problem = h("p", { class: "bad", role: "alert" });
  const element = h("div", "field", h("div", "line", h("label", { for: id }, name), type), control, help, problem);
  let isRequired = false;

  /** @param {string} message */
  const complain = (message) => {
    problem.textContent = message;
    control.ariaInvalid = `${!!message}`;
  };

  control.oninput = () => complain("");
  control.onkeydown = (event) => {
    const runs = event.ctrlKey || event.metaKey || (kind === "text" && !event.shiftKey);
    if (event.key !== "Enter" || event.isComposing || !runs) return;
    event.preventDefault();
    control.form?.requestSubmit();
  };

  return {
    element_: element,

    /** @param {any} schema @param {boolean} required */
    update_(schema, required) {
      isRequired = required;
      control.ariaRequired = `${required}`;
      fill(type, [typesOf(schema).join(" or "), required ? "required" : "optional"].filter(Boolean).join(" · "));
      fill(help, typeof schema.description === "string" && schema.description);
      const fallback = "default" in schema ? `Default: ${JSON.stringify(schema.default)}` : "";
      if (control instanceof HTMLSelectElement) {
        const chosen = control.value;
        const options = (choicesOf(schema) ?? []).map(([value, label]) => h("option", { value }, label));
        fill(control, h("option", { value: "" }, required ? "Choose…" : fallback || "Leave out"), ...options);
        // A choice that has gone becomes no choice, never its neighbour.
        control.value = options.some((option) => option.value === chosen) ? chosen : "";
      } else {
        const format = typeof schema.format === "string" ? schema.format : "";
        control.placeholder = fallback || (kind === "json" ? "JSON" : format);
      }
    },

    /** Throws if what was entered cannot be read, having said why beside the control. */
    read_() {
      try {
        return readValue(kind, control.value, isRequired);
      } catch (error) {
        complain(/** @type {Error} */ (error).message);
        control.focus();
        throw error;
      }
    },
  };
};
