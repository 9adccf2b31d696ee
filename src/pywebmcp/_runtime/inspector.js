/** Loaded when asked for: a panel that lists the page's tools, calls them by hand and logs their calls. */

import { createPanel } from "./inspector/panel.js";

/** @param {Runtime} runtime */
export default (runtime) => {
  const panel = createPanel(runtime);
  // With no browser API nothing else loads this, and a mount that carries only a token would have no list.
  runtime.load_("calls").catch(console.error);

  /** @param {string} [mode] The script tag's `data-inspector`, or nothing for `pywebmcp.inspect()`. */
  return (mode) => {
    if (mode === undefined || mode === "open") panel.expand_({ focus: mode === undefined });
  };
};
