/**
 * Tells the agent's values from the person's, so that one call's never leak into the next.
 *
 * The browser keeps whatever a call leaves out, and fires no event for a field that it sets to the value it already
 * has. So the only way to know what the next call means is for the form to be back to the person's values by then.
 */

import { controlsOf, findForm, isOurs, nameOf } from "./dom.js";
import { setState, stateOf } from "./status.js";

/** @typedef {Map<string, unknown[]>} Values What each control of each name holds. */

/** @type {WeakMap<HTMLFormElement, {persons: Values, agents: Set<string>, justChanged: Set<string>}>} */
const records = new WeakMap();

/** @param {any} control */
const read = (control) => {
  if (control.type === "checkbox" || control.type === "radio") return control.checked;
  if (control.type === "file") return control.files;
  return control.options ? [...control.selectedOptions].map((option) => option.value) : control.value;
};

/** @param {any} control @param {any} value */
const write = (control, value) => {
  if (control.type === "checkbox" || control.type === "radio") control.checked = value;
  else if (control.type === "file") control.files = value;
  else if (control.options) for (const option of control.options) option.selected = value.includes(option.value);
  else control.value = value;
};

/** @param {HTMLFormElement} form @returns {Map<string, any[]>} */
const byName = (form) => {
  const groups = new Map();
  for (const control of controlsOf(form).filter((each) => !/^(hidden|submit|button|reset)$/.test(each.type))) {
    groups.set(control.name, [...(groups.get(control.name) ?? []), control]);
  }
  return groups;
};

/** @param {HTMLFormElement} form @returns {Values} */
export const valuesOf = (form) => new Map([...byName(form)].map(([name, group]) => [name, group.map(read)]));

/** @param {HTMLFormElement} form @param {Values} values */
export const fill = (form, values) => {
  const { persons, agents } = remember(form);
  for (const [name, group] of byName(form)) {
    const held = values.get(name);
    if (held?.length !== group.length) continue;
    for (const [index, control] of group.entries()) write(control, held[index]);
    persons.set(name, held);
    agents.delete(name);
  }
};

/** Note what a form's controls hold before anyone changes them. @param {HTMLFormElement} form */
export const remember = (form) => {
  const record = records.get(form) ?? { persons: new Map(), agents: new Set(), justChanged: new Set() };
  records.set(form, record);
  for (const [name, held] of valuesOf(form)) if (!record.persons.has(name)) record.persons.set(name, held);
  return record;
};

/** What the form would hold had the agent not touched it. @param {HTMLFormElement} form @returns {Values} */
export const personsValues = (form) => {
  const { persons, agents } = remember(form);
  return new Map([...valuesOf(form)].map(([name, held]) => [name, (agents.has(name) && persons.get(name)) || held]));
};

/**
 * The browser fills a form and then submits or activates it, all in one task: those changes were the agent's.
 * @param {HTMLFormElement} form
 * @returns The controls that the agent has filled.
 */
export const creditAgent = (form) => {
  const { agents, justChanged } = remember(form);
  for (const name of justChanged) agents.add(name);
  justChanged.clear();
  return controlsOf(form).filter((control) => agents.has(control.name));
};

/** @param {HTMLFormElement} form */
const forgetCall = (form) => {
  fill(form, personsValues(form));
  setState(form, "");
};

/** @param {Event} event */
const noteChange = ({ target }) => {
  const { form, name } = /** @type {any} */ (target);
  if (!isOurs(form)) return;
  const { persons, agents, justChanged } = remember(form);
  if (!justChanged.size) {
    setTimeout(() => {
      const values = valuesOf(form);
      for (const each of justChanged) {
        persons.set(each, values.get(each) ?? []);
        agents.delete(each);
      }
      justChanged.clear();
    });
  }
  justChanged.add(name);
};

/** @param {HTMLFormElement} form */
const activated = (form) => {
  if (stateOf(form) === "submitting") return;
  const { agents, justChanged } = remember(form);
  // A second call has replaced one that was waiting. It may have repeated these fields or left them out.
  const isAmbiguous = controlsOf(form).some(
    ({ name, required }) => agents.has(name) && !justChanged.has(name) && !required,
  );
  creditAgent(form);
  if (isAmbiguous) {
    const values = personsValues(form);
    HTMLFormElement.prototype.reset.call(form); // Cancels the call, so that the agent makes it again on a clean form.
    fill(form, values);
  }
  // Under autosubmit, a form that is not submitting by now has failed the browser's own validation.
  if (isAmbiguous || form.hasAttribute("toolautosubmit")) forgetCall(form);
  else setState(form, "agent-active");
};

export const watchFilling = () => {
  addEventListener("input", noteChange, true);
  addEventListener("change", noteChange, true);
  addEventListener(
    "reset",
    ({ target }) => {
      if (!isOurs(target)) return;
      setState(target, "");
      setTimeout(() => fill(target, valuesOf(target)));
    },
    true,
  );
  /** @param {(form: HTMLFormElement) => void} handle @returns {(event: any) => void} */
  const withForm = (handle) => (event) => {
    const form = findForm(document, event.toolName);
    if (form && nameOf(form)) handle(form);
  };
  document.modelContext?.addEventListener("toolactivated", withForm(activated));
  document.modelContext?.addEventListener(
    "toolcancel",
    withForm((form) => stateOf(form) === "submitting" || forgetCall(form)),
  );
};
