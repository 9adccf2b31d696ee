/** Loaded when a call that may report progress is slow: follows it, and shows a small bar. */

import { post } from "./server.js";

const STYLE = `
  :host { all: initial; position: fixed; left: 50%; bottom: 16px; translate: -50%; z-index: 2147483646;
    display: grid; gap: 6px; pointer-events: none; color-scheme: light dark; }
  label { display: grid; gap: 6px; width: min(280px, 80vw); padding: 10px 14px; border-radius: 10px;
    font: 13px system-ui, sans-serif; color: CanvasText; background: light-dark(#fff, #24262d); overflow-wrap: anywhere;
    box-shadow: 0 0 0 1px #8884, 0 4px 16px #0003; }
  progress { width: 100%; height: 10px; accent-color: light-dark(#4f46e5, #a5b4fc); }`;

/** @param {Runtime} runtime */
export default (runtime) => {
  /** @type {Map<string, {entry: Entry, token: unknown, latest: any, row: HTMLElement}>} */
  const calls = new Map();
  const host = document.createElement("webmcp-progress");
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  /** @type {AbortController | undefined} */
  let following;
  let isAvailable = true;

  /** @param {string} watch @param {import("../pywebmcp").Progress} progress */
  const show = (watch, progress) => {
    const call = calls.get(watch);
    if (!call) return;
    const { entry, row } = call;
    const bar = document.createElement("progress");
    if (progress.total) Object.assign(bar, { max: progress.total, value: progress.done ?? 0 });
    row.replaceChildren(progress.message || entry.descriptor_.title || entry.state_.name, bar);
    if (!row.parentNode) root.append(row);
    // Outside `body`, which htmx and Turbo replace.
    if (!host.isConnected) document.documentElement.append(host);
    entry.state_.progress = call.latest = progress;
    runtime.announce_();
  };

  /** One request follows all calls, since a browser opens only six connections to a server. */
  const follow = async () => {
    following?.abort();
    const { signal } = (following = new AbortController());
    while (calls.size && isAvailable && !signal.aborted) {
      const seen = Object.fromEntries([...calls].slice(0, 100).map(([watch, call]) => [watch, call.latest]));
      const { progress, code } = await post(runtime, "progress", { token: [...calls.values()][0].token, seen }, signal);
      if (code) return;
      isAvailable = !!progress; // A WSGI server says at once that it cannot wait for news.
      for (const [watch, update] of Object.entries(progress ?? {})) show(watch, update);
    }
  };

  /** @param {Message} message @param {Entry} entry @param {Promise<unknown>} replied */
  return async ({ watch = "", token }, entry, replied) => {
    const row = document.createElement("label");
    calls.set(watch, { entry, token, latest: null, row });
    follow();
    await replied;
    calls.delete(watch);
    row.remove();
    if (!calls.size) {
      following?.abort();
      host.remove();
    }
    entry.state_.progress = undefined;
    runtime.announce_();
  };
};
