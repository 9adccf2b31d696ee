/** A request host's first script: enough to register tools and report their state. Everything else loads on use. */

import { start } from "./start.js";

// A second copy of the script leaves the page to the first.
if (!customElements.get("webmcp-tools")) {
  // Read through the prototype, since `<img name="currentScript">` would shadow it and choose our server.
  const script = /** @type {HTMLScriptElement} */ (Reflect.get(Document.prototype, "currentScript", document));
  const { src, debug, inspector } = script.dataset;
  const address = new URL(src || script.src, /** @type {any} */ (location));

  const runtime = start(
    address,
    debug != null,
    (name, retry) => import(/** @type {any} */ (new URL(name + ".js" + address.search + retry, address))),
  );
  if (inspector != null) runtime.load_("inspector").then((open) => open(inspector));
}
