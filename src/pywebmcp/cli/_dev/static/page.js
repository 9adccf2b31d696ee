// A FromPage selector describes the author's real page, which is not here. As the mount's parent, this element
// answers each selector with the control that is labelled with it.
customElements.define(
  "stand-in-page",
  class extends HTMLElement {
    querySelectorAll(selector) {
      const control = [...super.querySelectorAll("[data-selector]")].find((each) => each.dataset.selector === selector);
      if (!control) return super.querySelectorAll(selector);
      return ["lines" in control.dataset ? { value: control.value.split("\n").filter(Boolean) } : control];
    }
  },
);

// What the person typed outlives the reloads.
addEventListener("DOMContentLoaded", () => {
  for (const control of document.querySelectorAll("[data-selector]")) {
    const key = `${control.closest("stand-in-page").dataset.toolset} ${control.dataset.selector}`;
    const property = control.type === "checkbox" ? "checked" : "value";
    control[property] = JSON.parse(sessionStorage.getItem(key)) ?? control[property];
    control.addEventListener("input", () => sessionStorage.setItem(key, JSON.stringify(control[property])));
  }
  follow();
});

// Polled, because an open stream would delay each restart and use up one of the browser's few connections.
async function follow() {
  const version = await fetch("/version")
    .then((response) => (response.ok ? response.text() : null))
    .catch(() => null);
  document.getElementById("stopped").hidden = version !== null;
  if (version && version !== document.documentElement.dataset.version) location.reload();
  else setTimeout(follow, version ? 300 : 1000);
}
