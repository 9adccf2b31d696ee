/** The consuming side: tells Python which tools this document may call, and calls them for it. */

import { objectAndText } from "../arguments.js";

/** @param {LiveLink} link @returns {() => void} Stops it all. */
export const serveRegistered = ({ handlers, tell }) => {
  /** @type {Map<string, string[]>} Each watcher's origins. */
  const watchers = new Map();
  /** @type {Map<string, AbortController>} */
  const running = new Map();
  const find = async (/** @type {string[]} */ fromOrigins) =>
    (await document.modelContext?.getTools?.(fromOrigins.length ? { fromOrigins } : {})) ?? [];

  /** @param {string} watcher @param {string} [n] */
  const report = async (watcher, n) => {
    const news = { op: "registered", watcher, n, supported: !!document.modelContext?.executeTool };
    try {
      const tools = await find(watchers.get(watcher) ?? []);
      tell({ ...news, tools: tools.map(({ window: _, ...rest }) => rest) });
    } catch (error) {
      tell({ ...news, error: `${error}` });
    }
  };

  /** @type {any} */
  let timer;
  // Listing on every change of a large mount would take time quadratic in its size.
  const reportSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(() => [...watchers.keys()].map((watcher) => report(watcher)), 10);
  };

  /** @type {Document["modelContext"]} */
  let followed;
  // The registry announces an API that arrives late.
  const follow = () => {
    if (followed || !watchers.size || !document.modelContext) return;
    followed = document.modelContext;
    followed.addEventListener?.("toolchange", reportSoon);
    reportSoon();
  };
  document.addEventListener("webmcp:state", follow);

  handlers.watch = ({ watcher, origins, n }) => {
    watchers.set(watcher, origins);
    follow();
    report(watcher, n);
  };
  handlers.unwatch = ({ watcher }) => watchers.delete(watcher);
  handlers.abort = ({ n }) => running.get(n)?.abort();
  handlers.execute = async ({ watcher, n, name, origin, args }) => {
    const stop = new AbortController();
    running.set(n, stop);
    try {
      const found = (await find(watchers.get(watcher) ?? [])).filter(
        (tool) => tool.name === name && (origin ?? tool.origin) === tool.origin,
      );
      if (found.length !== 1) throw `This page may call ${found.length || "no"} tools named ${JSON.stringify(name)}.`;
      const result = await document.modelContext?.executeTool?.(found[0], objectAndText(args), { signal: stop.signal });
      tell({ op: "executed", watcher, n, result });
    } catch (error) {
      tell({ op: "executed", watcher, n, error: `${error}` });
    } finally {
      running.delete(n);
    }
  };

  return () => {
    clearTimeout(timer);
    document.removeEventListener("webmcp:state", follow);
    followed?.removeEventListener?.("toolchange", reportSoon);
    for (const stop of running.values()) stop.abort();
  };
};
