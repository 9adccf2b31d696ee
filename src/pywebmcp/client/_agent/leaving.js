/** Knows when the page has begun to leave, and carries an answer over to the next one. */

import { calls, channel, formFor, nextTasks, root } from "./page.js";

/** @type {{isLeaving: boolean, unheard?: any}} `unheard` is an outcome that a navigation may keep from Python. */
export const departure = { isLeaving: false };
let isStayingOnOrigin = false;

/** What a person or a crawler would learn from the page that a call has led to. */
export const arrival = () => {
  const blocks = [...document.querySelectorAll('script[type="application/ld+json"]')].map((each) => each.textContent);
  const [entry] = /** @type {any[]} */ (performance.getEntriesByType("navigation"));
  let carried = null;
  try {
    carried = JSON.parse(sessionStorage.getItem(channel) ?? "null");
    sessionStorage.removeItem(channel);
  } catch {}
  return JSON.stringify({ blocks, status: entry?.responseStatus || null, carried });
};

const noteLeaving = () => {
  departure.isLeaving = true;
  // A form that navigates may never be answered.
  for (const call of calls.values())
    if (formFor(call.name)) nextTasks().then(() => departure.isLeaving && call.wake?.({}));
};

const noteStaying = () => {
  departure.isLeaving = false;
};

root.navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
  isStayingOnOrigin = event.destination.url.startsWith(`${location.origin}/`);
  queueMicrotask(
    () =>
      event.destination.sameDocument ||
      root.navigation.transition ||
      event.defaultPrevented ||
      event.downloadRequest !== null ||
      noteLeaving(),
  );
});

// A router may take the navigation over, which shows only afterwards.
root.navigation?.addEventListener("currententrychange", noteStaying);
addEventListener("pageshow", noteStaying);
addEventListener("submit", (event) => calls.size && setTimeout(() => event.defaultPrevented || noteLeaving()), true);
addEventListener(
  "webmcp:leaving",
  () => {
    departure.isLeaving = true;
  },
  true,
);

// DevTools stops listening to a page as soon as the next one is ready, which may be before a busy tool has answered.
addEventListener("pagehide", () => {
  try {
    if (departure.unheard && isStayingOnOrigin) sessionStorage.setItem(channel, JSON.stringify(departure.unheard));
  } catch {} // A sandboxed frame has no storage, and any may be full.
  departure.unheard = undefined;
});
