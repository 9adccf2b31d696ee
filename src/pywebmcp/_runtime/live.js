/**
 * The whole runtime in one file, for live hosts, which have a connection of their own and no address to load from.
 * It defines `pywebmcpLive.connect`, and shares the page's registry with any other copy.
 */

import approval from "./approval.js";
import calls from "./calls.js";
import controls from "./controls.js";
import effects from "./effects.js";
import fields from "./fields.js";
import inspector from "./inspector.js";
import { connect } from "./live/link.js";
import progress from "./progress.js";
import { start } from "./start.js";

/** @type {Record<string, (runtime: Runtime) => unknown>} */
const MODULES = { approval, calls, controls, effects, fields, inspector, progress };

globalThis.pywebmcpLive ??= {
  connect(settings, send) {
    for (const content of settings.originTrial ?? []) {
      document.head.append(Object.assign(document.createElement("meta"), { httpEquiv: "origin-trial", content }));
    }
    if (!customElements.get("webmcp-tools")) {
      start(new URL("https://live.invalid/"), !!settings.debug, async (name) => ({
        default: MODULES[name] ?? (() => () => {}),
      }));
    }
    const runtime = /** @type {Runtime} */ (/** @type {any} */ (pywebmcp).runtime_);
    if (settings.inspector)
      runtime.load_("inspector").then((open) => open(settings.inspector === "open" ? "open" : ""));
    return connect(runtime, settings, send);
  },
};
