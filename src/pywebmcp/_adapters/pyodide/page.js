/** Puts Python's mounts in the document, and tells it when the page has changed. The script's value is this function. */

(
  /** @type {string} */ settings,
  /** @type {(text: string) => void} */ hear,
  /** @type {() => void} */ refresh,
  /** @type {(key: string) => void} */ end,
) => {
  const link = pywebmcpLive.connect(JSON.parse(settings), hear);
  // Held weakly, so that a parent which is never attached frees its tools when it is collected.
  const placed = new Map();
  const numbers = new WeakMap();
  let count = 0;
  let timer = 0;

  const refreshSoon = () => {
    if (timer) return;
    timer = setTimeout(() => {
      timer = 0;
      refresh();
    }, 16);
  };
  // Captured, so no handler can hide one. The timer runs after they all have.
  for (const type of ["click", "input", "change", "submit", "keyup", "toggle", "close", "drop", "popstate"]) {
    addEventListener(type, refreshSoon, { capture: true, passive: true });
  }

  // A move is a removal and an addition in one batch, so it ends nothing.
  new MutationObserver((records) => {
    if (records.some(({ type }) => type === "childList")) {
      for (const [key, each] of placed) {
        const node = each.node.deref();
        if (node?.isConnected) each.wasConnected = true;
        else if (!node?.parentNode || each.wasConnected) end(key);
      }
    }
    if (records.some(({ target }) => target.nodeName !== "WEBMCP-TOOLS")) refreshSoon();
  }).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });

  // Unlike the link, this reaches a mount whose parent is not in the document yet.
  link.handlers.tools = ({ mounts }) => {
    for (const snapshot of mounts) {
      const element = placed.get(snapshot.token)?.node.deref();
      if (element) link.update(element, snapshot);
    }
  };

  return {
    receive: link.receive,
    refreshSoon,
    /** @param {Element} [parent] */
    identify(parent) {
      if (!parent) return 0;
      if (!numbers.has(parent)) numbers.set(parent, ++count);
      return numbers.get(parent);
    },
    /** @param {string} key @param {Element | undefined} parent @param {string} text */
    place(key, parent, text) {
      const snapshot = JSON.parse(text);
      const node = placed.get(key)?.node.deref() ?? (snapshot ? link.mount(snapshot) : new Comment());
      // Outside the body, the whole page's tools outlive any redraw.
      const home = parent ?? document.documentElement;
      if (node.parentNode !== home) home.append(node);
      placed.set(key, { node: new WeakRef(node), wasConnected: node.isConnected });
    },
    /** @param {string} key */
    drop(key) {
      placed.get(key)?.node.deref()?.remove();
      placed.delete(key);
    },
  };
};
