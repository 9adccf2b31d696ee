// Keeps the page in step with the dashboard's state. The tools need none of this.

import { discardChart, drawChart } from "./charts.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const output = /** @type {HTMLOutputElement} */ (document.querySelector("output"));

/** @type {WeakMap<Element, string>} Each widget's markup as the server wrote it. */
const written = new WeakMap();
let latest = 0;

/** @param {Element} root */
const chartsIn = (root) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll("figure")]);
const widgets = () => [...main.querySelectorAll("article")];

/** @param {HTMLElement} widget */
function show(widget) {
  written.set(widget, widget.outerHTML);
  chartsIn(widget).forEach(drawChart);
}

async function redraw() {
  const turn = ++latest;
  const html = await (await fetch("/board")).text();
  if (turn !== latest) return;
  const focused = /** @type {HTMLElement | null} */ (document.activeElement)?.dataset.post;
  const old = new Map(widgets().map((widget) => [written.get(widget), widget]));
  main.innerHTML = html;
  for (const widget of widgets()) {
    // One that has not changed keeps its chart, which is slow to draw.
    const same = old.get(widget.outerHTML);
    old.delete(widget.outerHTML);
    if (same) widget.replaceWith(same);
    else show(widget);
  }
  [...old.values()].flatMap(chartsIn).forEach(discardChart);
  [...main.querySelectorAll("button")].find((button) => focused && button.dataset.post === focused)?.focus();
}

/** @param {DOMStringMap} button */
async function press({ post, tool, args }) {
  if (post) {
    await fetch(post, { method: "POST" });
    await redraw();
  } else if (tool) {
    const result = /** @type {any} */ (await window.pywebmcp.execute(tool, JSON.parse(args ?? "{}")));
    output.value = `${tool} → ${result.content[0].text}`;
  }
}

/** @param {Promise<void>} work */
function reporting(work) {
  work.catch(() => (output.value = "The demo's server did not answer. Is it still running?"));
}

widgets().forEach(show);
document.addEventListener("webmcp:changed", () => reporting(redraw()));
document.addEventListener("visibilitychange", () => document.hidden || reporting(redraw()));
document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest("button");
  if (button) reporting(press(button.dataset));
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chartsIn(main).forEach(drawChart));
