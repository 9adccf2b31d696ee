/** Reads a form. A control named `action` or `elements` hides the form's own member, so none is read directly. */

/** @typedef {{description: string, fields: Record<string, string>, token?: string, toolset?: string}} About */

export const OURS = "form[data-webmcp]";

/** @param {EventTarget | null | undefined} target @returns {target is HTMLFormElement} */
export const isOurs = (target) => target instanceof HTMLFormElement && target.matches(OURS);

/** @param {HTMLFormElement} form @returns {About} */
export const about = (form) => JSON.parse(form.getAttribute("data-webmcp") ?? "{}");

/** @param {Element} form */
export const nameOf = (form) => form.getAttribute("toolname") ?? "";

/** @param {HTMLFormElement} form @returns {any[]} */
export const controlsOf = (form) =>
  [...Reflect.get(HTMLFormElement.prototype, "elements", form)].filter(
    (/** @type {any} */ control) => control.matches("input, select, textarea") && control.name,
  );

/** The form of this name, also where its attributes are still on the element inside it. */
export const findForm = (/** @type {ParentNode} */ root, /** @type {string} */ name) =>
  [...root.querySelectorAll("[data-webmcp]")].find((each) => nameOf(each) === name)?.closest("form") ?? undefined;

/** A closed `<details>` does not count: the person can open it. @param {Element | null} element @returns {boolean} */
export const isHidden = (element) => {
  const style = element && getComputedStyle(element);
  return !!style && (style.display === "none" || style.visibility === "hidden" || isHidden(element.parentElement));
};
