/** Builds elements without parsing markup, so that a tool's text stays text and Trusted Types have nothing to refuse. */

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} [attributes] A string is the class.
 * @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) => {
  const element = document.createElement(tag);
  if (typeof attributes === "string") element.className = attributes;
  else for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
};

/** Replace an element's content only if it differs, which keeps a selection and spares a screen reader.
 * @param {Element} element @param {Child[]} children */
export const fill = (element, ...children) => {
  const next = /** @type {Element} */ (element.cloneNode());
  next.append(...present(children));
  if (!next.isEqualNode(element)) element.replaceChildren(...next.childNodes);
};

/** Make these the children, leaving alone those already in place and the one that has the focus.
 * @param {Element} parent @param {Element[]} children */
export const arrange = (parent, children) => {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next || (child.parentNode === parent && child.matches(":focus-within"))) {
      next = child.nextElementSibling;
    } else parent.insertBefore(child, next);
  }
};

let lastId = 0;
export const newId = () => `id${++lastId}`;

/** @param {string} text @param {string} [tone] */
export const badge = (text, tone = "") => h("span", `badge ${tone}`, text);

/** @param {number} number */
export const figure = (number) => number.toLocaleString("en");
