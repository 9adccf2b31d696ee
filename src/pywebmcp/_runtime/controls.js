/** Loaded when a page script first calls `reset` or `refresh`. */

/** @param {Runtime} runtime */
export default async (runtime) => {
  const { entries_: entries, mounts_: mounts } = runtime;
  const { lists_: lists } = await runtime.load_("calls");
  return {
    /** @param {string} [name] */
    reset(name) {
      for (const [each, { state_ }] of entries) {
        if (!name || name === each) Object.assign(state_, { lastResult: null, error: null, executionCount: 0 });
      }
      runtime.announce_();
    },

    /** @param {{force?: boolean}} [options] */
    async refresh(options) {
      // The page's own script is asking, so a hand-written tag mounts again, for whoever is signed in now.
      const rendered = [...mounts.values()].filter((mount) => {
        if (mount.element_.hasAttribute("token")) return true;
        mount.identity_ = "";
        return false;
      });
      runtime.reconcile_();
      await lists.refresh_(rendered);
      await lists.settled_();
      if (options?.force) {
        for (const entry of entries.values()) entry.given_ &&= "outdated";
        await lists.settled_();
      }
    },
  };
};
