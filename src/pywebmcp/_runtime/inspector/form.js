/** The form that calls one tool by hand. */

import { callDetails, callSummary } from "./call-view.js";
import { arrange, h } from "./dom.js";
import { createField } from "./field.js";
import { kindOf } from "./values.js";

/** @typedef {(tool: InspectedTool, args: object, signal: AbortSignal) => Promise<LoggedCall>} Run */

/** Stands for all the arguments of a schema that names none but may take some. */
const WHOLE = { type: "object", description: "The arguments, as a JSON object." };

/** @param {InspectedTool} tool @param {Run} run */
export const createForm = (tool, run) => {
  /** @type {Map<string, ReturnType<typeof createField>>} A parameter that leaves and returns finds its text. */
  const known = new Map();
  /** @type {[string, ReturnType<typeof createField>][]} */
  let fields = [];
  let isWhole = false;
  /** @type {AbortController | undefined} */
  let running;

  const list = h("div", "stack");
  const submit = h("button", "primary", "Run");
  const cancel = h("button", { type: "button", hidden: "" }, "Cancel");
  const answer = h("div", { class: "answer stack", role: "status" });
  const element = h("form", "stack", list, h("div", "line", submit, cancel), answer);

  const isBlocked = () => !!running || tool.status_ === "withdrawn";

  const showButtons = () => {
    // Not `disabled`, which would drop the focus.
    submit.ariaDisabled = `${isBlocked()}`;
    submit.textContent = running ? "Running…" : "Run";
    if (!running && cancel.matches(":focus")) submit.focus();
    cancel.hidden = !running;
  };

  /** @returns {object | undefined} Nothing if a field cannot be read. */
  const readArguments = () => {
    try {
      const values = fields.map(([name, field]) => [name, field.read_()]).filter(([, value]) => value !== undefined);
      return isWhole ? Object(values[0]?.[1]) : Object.fromEntries(values);
    } catch {
      return undefined;
    }
  };

  cancel.onclick = () => running?.abort();
  element.onsubmit = async (event) => {
    event.preventDefault();
    const args = !isBlocked() && readArguments();
    if (!args) return;
    running = new AbortController();
    answer.replaceChildren();
    showButtons();
    const call = await run(tool, args, running.signal);
    running = undefined;
    showButtons();
    answer.append(h("div", "line", ...callSummary(call)), ...callDetails(call));
  };

  return {
    element_: element,
    update_() {
      // The browser checks nothing in a schema, so another script's may be any JSON at all.
      const { properties, required, additionalProperties } = Object(tool.descriptor_.inputSchema);
      isWhole = !properties && additionalProperties !== false;
      fields = Object.entries(isWhole ? { arguments: WHOLE } : (properties ?? {})).map(([name, given]) => {
        const schema = Object(given);
        const kind = kindOf(schema);
        const field = known.get(`${kind}:${name}`) ?? createField(name, kind);
        known.set(`${kind}:${name}`, field);
        field.update_(schema, Array.isArray(required) && required.includes(name));
        return [name, field];
      });
      arrange(
        list,
        fields.map(([, field]) => field.element_),
      );
      showButtons();
    },
  };
};
