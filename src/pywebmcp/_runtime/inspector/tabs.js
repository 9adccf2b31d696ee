/** A tab list, with the keys that ARIA asks for. */

import { h, newId } from "./dom.js";

/** @param {[label: (Node | string)[], page: HTMLElement][]} pages */
export const createTabs = (pages) => {
  /** @param {number} chosen */
  const select = (chosen) => {
    tabs.forEach((tab, index) => {
      tab.ariaSelected = `${index === chosen}`;
      tab.tabIndex = index === chosen ? 0 : -1;
      pages[index][1].hidden = index !== chosen;
    });
  };

  const tabs = pages.map(([label, page], index) => {
    page.id = newId();
    page.role = "tabpanel";
    const tab = h("button", { id: newId(), role: "tab", "aria-controls": page.id }, ...label);
    page.setAttribute("aria-labelledby", tab.id);
    tab.onclick = () => select(index);
    tab.onkeydown = (event) => {
      const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      const chosen = (next + pages.length) % pages.length;
      select(chosen);
      tabs[chosen].focus();
    };
    return tab;
  });

  select(0);
  return {
    element_: h("div", { role: "tablist" }, ...tabs),
    focus_: () => tabs.find((tab) => !tab.tabIndex)?.focus(),
  };
};
