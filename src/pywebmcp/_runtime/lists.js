/** Keeps each mount's list equal to the server's. */

import { post } from "./server.js";

const BACK_FORWARD = 2;

/** @param {Runtime} runtime */
export const keepListsFresh = (runtime) => {
  const { mounts_: mounts } = runtime;
  /** @type {unknown} Lists that calls must wait for: their mounts are new or stand for something new. */
  let pending;
  let clock = 0;

  /** Name some mounts to the server, and later apply its answer to those that are still the same. */
  const ask = (chosen = [...mounts.values()]) => {
    const askedAt = ++clock;
    const held = chosen.map((mount) => mount.answer_);
    return {
      named_: chosen.map((mount) =>
        mount.token_
          ? { token: mount.token_, rev: mount.answer_.rev }
          : { toolset: attribute(mount, "toolset"), bound: attribute(mount, "bound") },
      ),
      /** @param {Reply} reply */
      apply_({ lists, at = 0, result }) {
        chosen.forEach((mount, index) => {
          const list = lists?.[index];
          // Of two answers that crossed, the one that the server began later is the truer.
          if (askedAt < mount.adoptedAt_ || (askedAt < mount.receivedAt_ && at < mount.listedAt_)) return;
          if (list !== undefined) {
            mount.listedAt_ = at;
            mount.receivedAt_ = ++clock;
            // `null` confirms the list that was named, which another answer may have replaced since.
            show(mount, list ?? held[index]);
          } else if (!mount.answer_.rev) {
            // With no answer an old list stays, unless it was made for something else.
            show(mount, { tools: "[]", error: result?.content?.[0]?.text });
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
      // Markup that has been on a page before is a snapshot, which htmx or Turbo has restored. So may be a page that
      // history has led to, whose parser can still be adding mounts.
      const restored = !mount.identity_ && (attribute(mount, "seen") || performance.navigation.type === BACK_FORWARD);
      mount.identity_ = identity;
      mount.adoptedAt_ = ++clock;
      mount.listedAt_ = mount.whileHidden_ = 0;
      const rev = attribute(mount, "rev");
      if ((mount.token_ = attribute(mount, "token"))) mount.element_.setAttribute("seen", "1");
      redrawn ||= mount.answer_.tools;
      // A mount that must ask keeps its tools meanwhile, so that they do not flicker.
      show(mount, rev ? { rev } : { tools: mount.answer_.tools });
      // The server follows each mount with a comment, which stays behind when the parser moves it out of a row.
      if (rev && /** @type {any} */ (mount.element_.nextSibling)?.tagName)
        runtime.load_("strays").then((report) => report(mount));
      return restored || !rev;
    });
    if (unlisted[0]) pending = Promise.all([pending, refresh(unlisted)]);
    if (redrawn) runtime.reconcile_();
  };

  document.addEventListener("webmcp:state", adopt);
  // Also fires when the page comes back from the back/forward cache.
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  adopt();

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

/** @param {Mount} mount @param {Answer} answer */
const show = (mount, answer) => {
  if (answer === mount.answer_) return;
  if (answer.error && answer.error !== mount.error_) console.warn("pywebmcp:", answer.error, mount.element_);
  mount.error_ = answer.error;
  mount.token_ ||= answer.token;
  mount.whileHidden_ ||= answer.whileHidden;
  mount.answer_ = answer;
  mount.list_ = 0;
};
