/** Sets up the element, the registry and `window.pywebmcp`, once for a page. */

import { defineElement, isOffered, mounts } from "./element.js";
import { announce, api, entries, findApi, offeredBy, reconcile, schedule } from "./registry.js";

/**
 * @param {URL} address Where the server is.
 * @param {boolean} debug
 * @param {(name: string, retry: string) => Promise<any>} fetchModule
 */
export const start = (address, debug, fetchModule) => {
  /** @type {Record<string, Promise<any> | 0>} */
  const modules = {};
  let retry = "";
  /** @type {Runtime} */
  const runtime = {
    mounts_: mounts,
    entries_: entries,
    options_: {},
    address_: new URL(".", address).href,
    reconcile_: reconcile,
    announce_: announce,
    isOffered_: isOffered,
    load_: (name) =>
      (modules[name] ||= fetchModule(name, retry).then(
        (module) => module.default(runtime),
        (error) => {
          // A browser remembers a failed import by its address.
          modules[name] = 0;
          retry = "#" + Date.now();
          throw error;
        },
      )),
  };

  /** @param {string} module @param {string} method @returns {(...args: any[]) => Promise<any>} */
  const later =
    (module, method) =>
    async (...args) =>
      (await runtime.load_(module))[method](...args);

  const call = later("calls", "execute");
  /** A failure is a result even when the code that makes calls cannot be loaded. @param {any[]} args */
  const execute = (...args) =>
    call(...args).catch(() => ({
      content: [{ type: "text", text: "No answer from the server. Try again." }],
      isError: true,
      structuredContent: { code: "internal" },
    }));

  window.pywebmcp = /** @type {import("../pywebmcp").PyWebMCP} */ ({
    get isSupported() {
      return !!api;
    },
    runtime_: runtime,
    tools: () => offeredBy(),
    state(/** @type {any} */ target) {
      const mount = mounts.get(target);
      if (!mount) return structuredClone(entries.get(target)?.state_);
      const tools = offeredBy(mount);
      return {
        isSupported: !!api,
        isRegistered: !!api && tools.every((tool) => tool.isRegistered),
        registrationError: mount.error_ || tools.find((tool) => tool.registrationError)?.registrationError || null,
        tools,
      };
    },
    execute,
    reset: later("controls", "reset"),
    refresh: later("controls", "refresh"),
    configure(options) {
      Object.assign(runtime.options_, options);
      if (modules.calls) pywebmcp.refresh();
    },
    inspect: async () => (await runtime.load_("inspector"))(),
  });

  defineElement(schedule);
  findApi(() => runtime.load_("calls").catch(console.warn), debug);
  return runtime;
};
