/** Loaded once there is an agent or a script that may call: runs tools on the server and keeps their state. */

import { keepListsFresh } from "./lists.js";
import { failure, post } from "./server.js";

/** @param {Runtime} runtime */
export default (runtime) => {
  const lists = keepListsFresh(runtime);
  const { entries_: entries } = runtime;

  /** @type {any} */
  let announcing;

  const findForms = () => document.querySelector("[data-webmcp]") && runtime.load_("forms");
  new MutationObserver(findForms).observe(document, { subtree: true, childList: true });
  findForms();
  if (document.querySelector("script[data-push]")) runtime.load_("push");

  /** @param {string} name @param {unknown} args @param {AbortSignal} [signal] @returns {Promise<Reply>} */
  const send = async (name, args, signal) => {
    // A background tab reports no change of visibility, so look again before running anything.
    const shown = entries.get(name)?.mounts_;
    await (shown?.[0] && shown.every(runtime.isOffered_) ? lists.pending_() : lists.settled_());
    const entry = /** @type {Entry} */ (entries.get(name));
    const mount = entry?.mounts_.at(-1);
    if (!mount || entry.problem_) {
      return failure("stale", `${name} is not offered now. ${entry?.problem_ || "List the tools again"}.`);
    }
    const { key = name, annotations, page, progress } = entry.descriptor_;
    const write = annotations?.readOnlyHint ? undefined : lists.ask_();
    // The time comes first, so that the store adds each claim at the end of its index.
    const newId = () => Date.now() + crypto.getRandomValues(new Uint32Array(4)).join("-");
    const message = {
      token: mount.token_,
      tool: key,
      args: args ?? {},
      page: page && (await runtime.load_("fields"))(page, entry.mounts_),
      id: write && newId(),
      watch: progress && newId(),
      mounts: write?.named_,
    };
    const replied = post(runtime, "call", message, signal);
    const slow = progress && setTimeout(async () => (await runtime.load_("progress"))(message, entry, replied), 100);
    const reply = await replied;
    clearTimeout(slow);

    if (!write && !reply.effects && !reply.code) return reply;
    write?.apply_(reply);
    // A mount that was drawn while the write ran was not named to it, and may be from before its change.
    const behind = [...runtime.mounts_.values()].filter((each) => each.listedAt_ < /** @type {number} */ (reply.at));
    if (reply.effects) {
      await runtime
        .load_("effects")
        .then((apply) => apply(reply.effects, mount.element_))
        .catch(console.error);
    }
    // A refusal suggests that the list is out of date, and a lost write may have changed it.
    if (!reply.lists && /^(stale|denied|inv|unk)/.test(/** @type {string} */ (reply.code))) await lists.refresh_();
    else if (write && signal?.aborted) lists.refresh_();
    else if (behind[0]) await lists.refresh_(behind);
    if (reply.changed) {
      document.body.dispatchEvent(
        new CustomEvent("webmcp:changed", {
          detail: { tool: name, toolset: mount.element_.getAttribute("toolset") },
          bubbles: true,
        }),
      );
    }
    await lists.settled_();
    return reply;
  };

  return {
    lists_: lists,

    /** @param {string} name @param {unknown} args @param {{signal?: AbortSignal}} [options] */
    async execute(name, args, options) {
      const began = performance.now();
      const entry = entries.get(name);
      /** @param {number} change */
      const count = (change) => {
        if (entry) entry.state_.isExecuting = (entry.running_ = (entry.running_ || 0) + change) > 0;
        // Soon enough to be drawn, and once for a burst. The call itself never waits for a listener.
        clearTimeout(announcing);
        announcing = setTimeout(runtime.announce_, 16);
      };
      count(1);
      const { result, code } = await send(name, args, options?.signal).catch((error) =>
        failure("invalid_arguments", `Nothing was run: ${error}`),
      );
      const state = entries.get(name)?.state_;
      if (state && !options?.signal?.aborted) {
        state.error = code ? (result.content[0]?.text ?? code) : null;
        if (!code) {
          state.lastResult = result;
          state.executionCount++;
        }
      }
      count(-1);
      if (entry?.waiting_) setTimeout(runtime.reconcile_);
      document.dispatchEvent(
        new CustomEvent("webmcp:result", { detail: { tool: name, args, result, code, ms: performance.now() - began } }),
      );
      return result;
    },
  };
};
