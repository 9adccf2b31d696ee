/** Keeps each mount's list equal to the server's. */

import { post } from "./server.js";

/** @param {Runtime} runtime */
export const keepListsFresh = (runtime) => {
  const { mounts_: mounts } = runtime;
  /** @type {unknown} Lists that calls must wait for: their mounts are new or stand for something new. */
  let pending;
  let clock = 0;

  /** Name some mounts to the server, and later apply its answer to those that are still the same. */
  const ask = (chosen = [...mounts.values()]) => {
    const askedAt = ++clock;
    return {
      named_: chosen.map((mount) =>
        mount.token_
          ? { token: mount.token_, rev: mount.revision_ }
          : { toolset: attribute(mount, "toolset"), bound: attribute(mount, "bound") },
      ),
      /** @param {Reply} reply */
      apply_({ lists, at = 0, result }) {
        chosen.forEach((mount, index) => {
          const list = lists?.[index];
          // Of two answers that crossed, the one that the server began later is the truer.
          if (askedAt < mount.receivedAt_ && at < mount.listedAt_) return;
          if (list !== undefined) {
            mount.listedAt_ = at;
            mount.receivedAt_ = ++clock;
          } else if (!mount.revision_) {
            // With no answer an old list stays, unless it was made for something else.
            show(mount, "[]", result?.content?.[0]?.text);
          }
          if (list) {
            mount.token_ ||= list.token;
            mount.whileHidden_ ||= list.whileHidden;
            mount.revision_ = list.rev;
            show(mount, list.tools, list.error);
          }
        });
      },
    };
  };

  /** @param {Mount[]} [chosen] */
  const refresh = async (chosen) => {
    const asked = ask(chosen);
    if (asked.named_[0]) asked.apply_(await post(runtime, "list", { mounts: asked.named_ }));
    runtime.reconcile_();
  };

  /** Take up mounts that are new, or whose attributes now stand for something else. */
  const adopt = () => {
    let redrawn;
    const unlisted = [...mounts.values()].filter((mount) => {
      const identity = ["token", "toolset", "bound"].map((name) => attribute(mount, name)).join();
      if (mount.identity_ === identity) return false;
      // Markup that has been on a page before is a snapshot, which htmx or Turbo has restored.
      const restored = !mount.identity_ && attribute(mount, "seen");
      mount.identity_ = identity;
      mount.receivedAt_ = ++clock;
      mount.listedAt_ = Infinity;
      mount.revision_ = attribute(mount, "rev");
      if ((mount.token_ = attribute(mount, "token"))) mount.element_.setAttribute("seen", "1");
      if (mount.revision_) {
        redrawn ||= mount.fetched_;
        show(mount, "");
        // The server follows each mount with a comment, which stays behind when the parser moves it out of a row.
        if (/** @type {any} */ (mount.element_.nextSibling)?.tagName)
          runtime.load_("strays").then((report) => report(mount));
      }
      return restored || !mount.revision_;
    });
    if (unlisted[0]) pending = Promise.all([pending, refresh(unlisted)]);
    if (redrawn) runtime.reconcile_();
  };

  document.addEventListener("webmcp:state", adopt);
  // Also fires when the page comes back from the back/forward cache.
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  adopt();
  if (/** @type {any} */ (performance.getEntriesByType("navigation")[0])?.type === "back_forward") refresh();

  return {
    ask_: ask,
    refresh_: refresh,
    pending_: () => pending,
    /** Wait until the browser's list is that of the page as it now stands. */
    async settled_() {
      runtime.reconcile_();
      await pending;
      await Promise.all([...runtime.entries_.values()].map((entry) => entry.registering_));
    },
  };
};

/** @param {Mount} mount @param {string} name */
const attribute = (mount, name) => mount.element_.getAttribute(name);

/** @param {Mount} mount @param {string} tools Empty for those of its attribute. @param {string} [error] */
const show = (mount, tools, error) => {
  if (error && error !== mount.error_) console.warn("pywebmcp:", error, mount.element_);
  mount.error_ = error;
  mount.fetched_ = tools;
  mount.list_ = 0;
};
