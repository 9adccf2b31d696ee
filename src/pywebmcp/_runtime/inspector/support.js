/** Says why the page has no WebMCP API, and how to get one. */

import { h } from "./dom.js";

/** @param {string} text */
const code = (text) => h("code", {}, text);

const likelyCause = () => {
  if (!isSecureContext) {
    return ["This page is not a secure context. Serve it over HTTPS, or open it on ", code("localhost"), "."];
  }
  if (document.modelContext) return ["The API arrived too late to be used. Load it earlier, then reload."];
  if ("modelContext" in navigator) return ["This browser has only the older ", code("navigator.modelContext"), "."];
  return [/Chrom(e|ium)\//.test(navigator.userAgent) ? "It is off by default." : "This browser does not have it."];
};

export const supportNotice = () =>
  h(
    "div",
    "note warn stack",
    h("p", {}, h("strong", {}, "No WebMCP API. "), ...likelyCause()),
    h(
      "p",
      {},
      "To turn it on, start a recent Chrome or Chromium with ",
      code("--enable-features=WebMCP"),
      ", or load a polyfill. Until then no agent sees these tools, but you can run them here.",
    ),
  );
