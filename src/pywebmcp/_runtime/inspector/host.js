/** Keeps the inspector on the page, above it and apart from it. */

import styles from "./styles.css";

/** A page's shortcuts and click-outside handlers should not act on what is done in the panel. */
const KEPT_IN = "keydown keyup keypress click pointerdown pointerup mousedown mouseup input paste focusin focusout";

/** @param {HTMLElement} content @param {() => boolean} isExpanded @returns {() => void} Puts it where it belongs now. */
export const attach = (content, isExpanded) => {
  const host = document.createElement("pywebmcp-inspector");
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(styles);
  root.adoptedStyleSheets = [sheet];
  root.append(content);
  content.popover = "manual"; // The top layer is above any z-index and outside any transform.
  for (const type of KEPT_IN.split(" ")) root.addEventListener(type, (event) => event.stopPropagation());

  // A modal dialog makes everything outside it inert, and may hold the very tools that a person wants to try.
  const topModal = () =>
    document.activeElement?.closest("dialog:modal") ?? [...document.querySelectorAll("dialog:modal")].at(-1);

  const place = () => {
    // Outside `body`, which htmx and Turbo replace.
    const parent = (isExpanded() && topModal()) || document.documentElement;
    if (!parent || host.parentNode === parent) return;
    parent.append(host);
    content.showPopover?.();
  };

  new MutationObserver(place).observe(document, { subtree: true, childList: true, attributeFilter: ["open"] });
  return place;
};
