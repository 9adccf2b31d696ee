/** Sends a form, or lets htmx send it, and finds out what the server made of it. */

import { failure } from "../server.js";

/** @typedef {Reply & {location?: string | null, ran?: boolean, response?: Response}} Outcome */

/** htmx starts its request at once, unless it was told to delay or confirm. */
const HTMX_STARTS_WITHIN_MS = 250;

const unknown = (/** @type {string} */ why) =>
  failure("unknown_outcome", `${why} The form may have been saved: check before submitting it again.`);

/** The middleware's verdict, which it leaves in a cookie. @param {string} id @returns {Outcome | undefined} */
const takeVerdict = (id) => {
  const encoded = document.cookie.match(`(?:^|; )webmcp-${id}=([^;]*)`)?.[1];
  if (!encoded) return;
  // biome-ignore lint/suspicious/noDocumentCookie: it must be read and removed before htmx swaps, with no wait.
  document.cookie = `webmcp-${id}=; max-age=0; path=/`;
  const bytes = Uint8Array.from(atob(encoded.replaceAll("-", "+").replaceAll("_", "/")), (each) => each.charCodeAt(0));
  return JSON.parse(new TextDecoder().decode(bytes));
};

/**
 * Submit as the browser would.
 * @param {Runtime} runtime
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 * @param {Record<string, string>} headers
 * @param {string} answer What the person said to an approval dialog, for the address.
 * @param {FormData} data
 * @returns {Promise<Outcome>}
 */
export const send = async (runtime, form, submitter, headers, answer = "", data = new FormData(form, submitter)) => {
  const setting = (/** @type {string} */ name) =>
    submitter?.getAttribute(`form${name}`) ?? form.getAttribute(name) ?? "";
  const address = new URL(setting("action") || location.href, document.baseURI);
  address.search += answer;
  const encoded = new URLSearchParams(
    [...data].map(([name, value]) => [name, typeof value === "string" ? value.replace(/\r?\n/g, "\r\n") : value.name]),
  );
  const isPost = setting("method").toLowerCase() === "post";
  if (!isPost) address.search = `${encoded}`;
  const body = isPost ? (setting("enctype") === "multipart/form-data" ? data : encoded) : undefined;
  if (address.origin !== location.origin)
    return failure("failed", "This form posts to another site. Nothing was sent.");
  try {
    // A redirect is left for the page to follow, so that the person gets the messages that wait there.
    const response = await fetch(address, { method: isPost ? "POST" : "GET", headers, body, redirect: "manual" });
    const json = headers.accept ? await response.json().catch(() => null) : null;
    if (json?.approval) {
      /** @param {Message} message */
      const resend = ({ approval, declined }) =>
        send(runtime, form, submitter, headers, `&approval=${approval}${declined ? "&declined=1" : ""}`, data);
      const left = new AbortController();
      const name = form.getAttribute("toolname");
      document.modelContext?.addEventListener(
        "toolcancel",
        (/** @type {any} */ event) => event.toolName === name && left.abort(),
        { signal: left.signal },
      );
      return (await runtime.load_("approval"))(json, {}, resend, left.signal).finally(() => left.abort());
    }
    /** @type {Outcome | undefined} */
    const outcome = json?.webmcp ? json : takeVerdict(headers["webmcp-call"]);
    if (outcome)
      return { ...outcome, response, location: outcome.location ?? (isPost || outcome.code ? null : `${address}`) };
    const refused = (await runtime.load_("refusals"))(response, json);
    return refused ? failure(refused[0], refused[1]) : unknown(`The site answered HTTP ${response.status}.`);
  } catch {
    return unknown("No answer from the server.");
  }
};

/**
 * Mark the request that htmx is about to make for a form.
 * @param {HTMLFormElement} form
 * @param {Record<string, string>} headers
 * @returns {{answered: Promise<Outcome>, swapped: Promise<unknown>, stop(): void}} The first settles before the swap,
 *   since removing a form cancels a call that has no answer yet.
 */
export const followHtmx = (form, headers) => {
  const { promise: answered, resolve: answer } = /** @type {PromiseWithResolvers<Outcome>} */ (Promise.withResolvers());
  const { promise: swapped, resolve: finish } = /** @type {PromiseWithResolvers<unknown>} */ (Promise.withResolvers());
  const listening = new AbortController();
  const read = () => answer(takeVerdict(headers["webmcp-call"]) ?? unknown("The site did not say what happened."));
  const giveUp = setTimeout(() => {
    listening.abort();
    answer(unknown("The page’s own script handled the form."));
    finish(null);
  }, HTMX_STARTS_WITHIN_MS);
  /** @param {string} name @param {(detail: any) => void} handle @param {EventTarget} target */
  const on = (name, handle, target = form) =>
    target.addEventListener(name, (/** @type {any} */ event) => handle(event.detail), { signal: listening.signal });

  // htmx 2.
  on("htmx:configRequest", (detail) => Object.assign(detail.headers, headers));
  on("htmx:beforeSend", ({ xhr }) => {
    clearTimeout(giveUp);
    listening.abort();
    xhr.addEventListener("readystatechange", () => xhr.readyState >= xhr.HEADERS_RECEIVED && read());
    xhr.addEventListener("loadend", finish);
  });
  // htmx 4.
  on("htmx:config:request", ({ ctx }) => {
    clearTimeout(giveUp);
    Object.assign(ctx.request.headers, headers);
    ctx.fetch = async (/** @type {string} */ address, /** @type {RequestInit} */ options) => {
      try {
        return await fetch(address, options);
      } finally {
        read();
        await new Promise((later) => setTimeout(later));
      }
    };
    on(
      "htmx:finally:request",
      (detail) => {
        if (detail.ctx !== ctx) return;
        listening.abort();
        read();
        finish(null);
      },
      document,
    );
  });
  return {
    answered,
    swapped,
    stop() {
      clearTimeout(giveUp);
      listening.abort();
    },
  };
};
