/** Loaded when a tool first uses `ctx.page`. */

import { announceLeaving, HANDOVER_MS, parseFragment } from "./html.js";

/** @param {Runtime} runtime */
export default (runtime) => {
  /** @param {() => void} leave */
  const onceAnswered = (leave) => {
    const check = () => {
      if ([...runtime.entries_.values()].some((entry) => entry.running_)) return;
      document.removeEventListener("webmcp:state", check);
      setTimeout(leave, HANDOVER_MS);
    };
    announceLeaving();
    document.addEventListener("webmcp:state", check);
    check();
  };

  /** @type {Record<string, (effect: any, mount: Element) => void>} */
  const effects = {
    emit: ({ event, detail }, mount) =>
      (mount.isConnected ? mount : document.body).dispatchEvent(
        new CustomEvent(event, { bubbles: true, composed: true, detail }),
      ),
    swap({ selector, html }) {
      // A tool may be mounted on pages that do not show what it changed.
      const target = document.querySelector(selector);
      if (!target) return;
      const content = parseFragment(html);
      const added = [...content.children];
      target.replaceWith(content);
      for (const element of added) window.htmx?.process(element);
    },
    navigate: ({ url }) => onceAnswered(() => location.assign(new URL(url, location.href))),
    reload: () => onceAnswered(() => location.reload()),
  };

  return (/** @type {any[]} */ asked, /** @type {Element} */ mount) => {
    for (const effect of asked) {
      try {
        effects[effect.type]?.(effect, mount);
      } catch (error) {
        console.error("pywebmcp: a page effect failed:", effect, error);
      }
    }
  };
};
