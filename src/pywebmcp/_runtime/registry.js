/** The page's one registry: merges all mounts and keeps the browser's list equal to theirs. */

import { isOffered, mounts } from "./element.js";

/** @type {Map<string, Entry>} */
export const entries = new Map();

/** @type {Document["modelContext"]} */
export let api;
let scheduled = false;
let registering = 0;
// biome-ignore lint/correctness/noUnusedVariables: `||=` reads it.
let frame = 0;

export const announce = () => document.dispatchEvent(new Event("webmcp:state"));

/** @param {Mount} [mount] */
export const offeredBy = (mount) =>
  [...entries.values()]
    .filter((entry) => (mount ? entry.mounts_.includes(mount) : entry.mounts_[0]))
    .map((entry) => structuredClone(entry.state_));

export const schedule = () => {
  // The parser runs microtasks between elements, so while it works a pass waits for a task.
  if (!scheduled || document.readyState !== "loading") {
    (document.readyState === "loading" ? setTimeout : queueMicrotask)(() => scheduled && reconcile());
  }
  scheduled = true;
};

/**
 * Use the browser's API, or one that an extension or a polyfill adds within ten seconds.
 * @param {() => void} found
 * @param {boolean} debug
 */
export const findApi = (found, debug, tries = 0) => {
  if (document.modelContext?.registerTool) {
    api = document.modelContext;
    schedule();
    found();
  } else if (tries < 100) {
    if (debug && tries === 5) console.warn("pywebmcp: no document.modelContext");
    setTimeout(findApi, 100, found, debug, tries + 1);
  }
};

/** One pass. It never waits, so passes cannot overlap. */
export const reconcile = () => {
  scheduled = false;
  for (const entry of entries.values()) {
    entry.mounts_ = [];
    entry.wanted_ = entry.problem_ = 0;
  }
  for (const [element, mount] of mounts) {
    if (!element.isConnected) mounts.delete(element);
    else if (isOffered(mount)) collect(mount);
  }
  for (const entry of entries.values()) settle(entry);
  announce();
  // What this pass saw may be undone before the next frame, and then no observer would report it.
  frame ||= requestAnimationFrame(() => {
    reconcile();
    frame = 0;
  });
};

/** @param {Mount} mount */
const identity = ({ element_ }) => `${element_.getAttribute("toolset")}${element_.getAttribute("bound")}`;

/** @param {Mount} mount */
const collect = (mount) => {
  try {
    mount.list_ ||= JSON.parse(mount.answer_.tools || mount.element_.getAttribute("tools") || "[]").map(
      (/** @type {ToolDescriptor} */ each) => [each, JSON.stringify(each)],
    );
  } catch (error) {
    mount.error_ = `${error}`;
  }
  for (const [descriptor, text] of mount.list_ || []) {
    const { name } = descriptor;
    const entry =
      entries.get(name) ||
      /** @type {Entry} */ (
        /** @type {unknown} */ ({
          mounts_: [],
          state_: {
            name,
            isRegistered: false,
            registrationError: null,
            registrations: 0,
            isExecuting: false,
            lastResult: null,
            error: null,
            executionCount: 0,
          },
        })
      );
    const [first] = entry.mounts_;
    entry.problem_ ||=
      first && (identity(first) !== identity(mount) || entry.descriptor_.key !== descriptor.key)
        ? "Mount once for the list, or give each a name"
        : descriptor.error;
    entry.mounts_.push(mount);
    entry.descriptor_ = descriptor;
    entry.wanted_ = text;
    entries.set(name, entry);
  }
};

/** @param {Entry} entry @param {string | null} problem */
const report = ({ state_ }, problem) => {
  if (problem && api && problem !== state_.registrationError) console.warn(`pywebmcp: ${state_.name}:`, problem);
  state_.registrationError = problem;
};

/** @param {Entry} entry */
const settle = (entry) => {
  const { state_: state, descriptor_: descriptor, problem_: problem } = entry;
  const wanted = (!problem && api && entry.wanted_) || 0;
  state.isSupported = !!api;
  if (!wanted) report(entry, problem || null);
  // A polyfill, unlike Chromium, fails a running call when its tool is unregistered. There the change must wait.
  entry.waiting_ = wanted !== entry.given_;
  if (!entry.waiting_ || (entry.running_ && !`${api?.registerTool}`.includes("[native"))) return;
  entry.waiting_ = false;
  // In a page that has been left, failing requests still cause passes. Chromium 156 crashes if one unregisters a tool.
  if (document.defaultView) entry.controller_?.abort();
  entry.given_ = wanted;
  state.isRegistered = false;
  if (!wanted) return;

  const { signal } = (entry.controller_ = new AbortController());
  entry.registering_ = (async () => {
    registering++;
    try {
      await /** @type {NonNullable<typeof api>} */ (api).registerTool(
        {
          ...descriptor,
          execute: (/** @type {any} */ args, /** @type {object} */ options) =>
            pywebmcp.execute(state.name, args, options),
        },
        { signal, exposedTo: descriptor.exposedTo },
      );
      if (!signal.aborted) {
        state.isRegistered = true;
        state.registrations++;
        report(entry, null);
      }
    } catch (error) {
      if (!signal.aborted) {
        entry.given_ = 0; // The next pass tries again.
        report(entry, `${error}`);
      }
    }
    if (!--registering) announce();
  })();
};
