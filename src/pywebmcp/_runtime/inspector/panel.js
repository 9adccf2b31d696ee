/** The launcher and the panel that it opens. */

import { createCallRow } from "./call-view.js";
import { arrange, fill, h } from "./dom.js";
import { attach } from "./host.js";
import { keepLog } from "./log.js";
import { supportNotice } from "./support.js";
import { createTabs } from "./tabs.js";
import { createToolRow } from "./tool-view.js";
import { watchTools } from "./tools.js";

const STORAGE_KEY = "pywebmcp-inspector";

/** Whether the panel was left open in this tab. @param {boolean} [isOpen] A new answer to keep. */
const remembered = (isOpen) => {
  try {
    if (isOpen !== undefined) sessionStorage.setItem(STORAGE_KEY, isOpen ? "open" : "closed");
    return sessionStorage.getItem(STORAGE_KEY) === "open";
  } catch {
    return false; // A sandboxed page has no storage.
  }
};

/** @template {object} Item, Row @param {(item: Item) => Row} create @returns {(item: Item) => Row} */
const oncePerItem = (create) => {
  const rows = new WeakMap();
  return (item) => {
    if (!rows.has(item)) rows.set(item, create(item));
    return rows.get(item);
  };
};

/** @param {Runtime} runtime */
export const createPanel = (runtime) => {
  let isExpanded = remembered();
  let isFollowing = false;
  let frame = 0;
  const changed = () => {
    if (!isFollowing && pywebmcp.isSupported && document.modelContext) {
      isFollowing = true;
      tools.follow_(document.modelContext);
      log.follow_(document.modelContext);
    }
    if (!frame) frame = requestAnimationFrame(render);
  };

  const tools = watchTools(runtime, changed);
  const log = keepLog(runtime, changed);
  const toolRow = oncePerItem((/** @type {InspectedTool} */ tool) => createToolRow(tool, log.run_));
  const callRow = oncePerItem(createCallRow);

  const [launcherCount, toolCount, callCount] = [0, 1, 2].map(() => h("span", "count"));
  const notices = h("div", "notices stack");
  const toolList = h("div", { "data-empty": "This page offers no tools." });
  const callList = h("div", { "data-empty": "Calls appear here, whoever makes them." });
  const clear = h("button", {}, "Clear");
  const toolsPage = h("div", "page", notices, toolList);
  const callsPage = h("div", "page", h("div", "toolbar line", h("span", "muted", "Newest first"), clear), callList);
  const tabs = createTabs([
    [["Tools ", toolCount], toolsPage],
    [["Calls ", callCount], callsPage],
  ]);
  const close = h("button", { class: "close", "aria-label": "Close the inspector" });
  const header = h("header", {}, h("h2", {}, h("i", "lamp"), "WebMCP"), tabs.element_, close);
  const panel = h("section", { class: "panel", "aria-label": "WebMCP inspector" }, header, toolsPage, callsPage);
  const launcher = h(
    "button",
    { class: "launcher", "aria-expanded": "false" },
    h("i", "lamp"),
    "WebMCP",
    launcherCount,
  );
  const content = h("div", { class: "inspector", lang: "en" }, launcher, panel);
  const place = attach(content, () => isExpanded);

  const render = () => {
    frame = 0;
    const all = tools.list_();
    const problems = tools.problems_();
    const live = all.filter(({ status_ }) => status_ === "registered" || status_ === "offered").length;
    const hasErrors = problems[0] || all.some((tool) => tool.error_);
    content.dataset.health = hasErrors ? "bad" : pywebmcp.isSupported ? "good" : "warn";
    launcher.ariaLabel = `WebMCP inspector, ${live} ${live === 1 ? "tool" : "tools"}${hasErrors ? ", with errors" : ""}`;
    launcher.hidden = isExpanded;
    panel.hidden = !isExpanded;
    fill(launcherCount, `${live}`);
    if (!isExpanded) return;

    fill(toolCount, `${live}`);
    fill(callCount, `${log.calls_.length}`);
    fill(notices, !pywebmcp.isSupported && supportNotice(), ...problems.map((text) => h("p", "note bad", text)));
    const rows = all.map(toolRow);
    for (const row of rows) row.update_();
    arrange(
      toolList,
      rows.map((row) => row.element_),
    );
    arrange(callList, log.calls_.map(callRow));
  };

  /** @param {boolean} expanded @param {boolean} focus */
  const show = (expanded, focus) => {
    remembered((isExpanded = expanded));
    place();
    render();
    if (focus && expanded) tabs.focus_();
    else if (focus) launcher.focus();
  };

  launcher.onclick = () => show(true, true);
  close.onclick = () => show(false, true);
  clear.onclick = log.clear_;
  panel.onkeydown = (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault(); // Or a modal dialog under the panel would close too.
    show(false, true);
  };

  show(isExpanded, false);
  changed();
  return { expand_: (/** @type {{focus: boolean}} */ { focus }) => show(true, focus) };
};
