/** Parses HTML from our own server, which has escaped whatever was not marked safe. Its scripts never run. */

/** Time for a result to reach the agent before the document that holds it goes away. */
export const HANDOVER_MS = 50;

/** Lets a client that drives the browser know that the list it has is about to be another page's. */
export const announceLeaving = () => document.dispatchEvent(new Event("webmcp:leaving"));

/** @param {string} html @returns {string} */
const trusted = (html) => {
  // Kept on the registry of symbols, as each module that parses is built with a copy of this one.
  const holder = /** @type {any} */ (window);
  const key = Symbol.for("pywebmcp.policy");
  holder[key] ??= window.trustedTypes?.createPolicy("pywebmcp", { createHTML: (text) => text });
  return holder[key]?.createHTML(html) ?? html;
};

/** @param {string} html */
export const parseHtml = (html) => new DOMParser().parseFromString(trusted(html), "text/html");

/** A template takes table rows as readily as anything else. @param {string} html */
export const parseFragment = (html) => {
  const template = document.createElement("template");
  template.innerHTML = trusted(html);
  return template.content;
};
