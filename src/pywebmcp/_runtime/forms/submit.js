/** Answers the agent with what the server made of a form, and shows the person the same. */

import { announceLeaving, HANDOVER_MS, parseHtml } from "../html.js";
import { failure } from "../server.js";
import { about, findForm, isHidden, isOurs, nameOf } from "./dom.js";
import { prepareForms } from "./prepare.js";
import { followHtmx, send } from "./requests.js";
import { isBusy, setState, showOutcome } from "./status.js";
import { creditAgent, fill, personsValues, valuesOf } from "./values.js";

/** @typedef {import("./requests.js").Outcome} Outcome */
/** @typedef {SubmitEvent & {agentInvoked?: boolean, respondWith(answer: Promise<unknown>): void}} AgentSubmit */

/** @param {Runtime} runtime */
export const answerSubmissions = (runtime) =>
  addEventListener(
    "submit",
    (submit) => {
      const event = /** @type {AgentSubmit} */ (submit);
      const form = event.target;
      if (!isOurs(form)) return;
      const { token } = about(form);
      // A person's submission to one of the app's own views is none of our business.
      if (token && !event.agentInvoked) return;
      const filled = event.agentInvoked ? creditAgent(form) : [];
      const unseen = filled.find(isHidden);
      if (unseen || isBusy(form)) {
        event.stopImmediatePropagation();
        event.preventDefault();
        const refusal = unseen
          ? failure("invalid_arguments", `${unseen.name}: is a hidden field. Leave it out`)
          : failure("failed", "The form is already being submitted, so this call did nothing.");
        if (event.agentInvoked) event.respondWith(Promise.resolve(refusal.result));
        fill(form, personsValues(form));
        return;
      }

      const id = Date.now() + crypto.randomUUID();
      /** @type {Record<string, string>} */
      const headers = token
        ? { "webmcp-call": id, "webmcp-form": token }
        : { "webmcp-call": id, accept: "application/json" };
      const htmx = token ? followHtmx(form, headers) : undefined;
      const take = () => {
        const byPage = event.defaultPrevented && htmx;
        if (!byPage) htmx?.stop();
        event.preventDefault();
        const outcome = byPage ? byPage.answered : send(runtime, form, event.submitter, headers);
        const answer = conclude(runtime, form, filled.length > 0, outcome, byPage ? byPage.swapped : undefined);
        if (event.agentInvoked) event.respondWith(answer);
      };
      if (token) {
        // After the page's own listeners, which may copy an editor's text into the form or hand it to htmx.
        form.addEventListener("submit", take, { once: true });
      } else {
        event.stopImmediatePropagation();
        take();
      }
    },
    true,
  );

/**
 * The agent's result. The page changes only afterwards: replacing a form cancels a call that has no answer yet.
 * @param {Runtime} runtime
 * @param {HTMLFormElement} form
 * @param {boolean} byAgent
 * @param {Promise<Outcome>} pending
 * @param {Promise<unknown>} [swapped] Given where htmx shows the response.
 */
const conclude = async (runtime, form, byAgent, pending, swapped) => {
  const began = performance.now();
  const name = nameOf(form);
  const [persons, submitted] = [personsValues(form), valuesOf(form)];
  setState(form, "submitting");
  const outcome = await pending;
  const { result, code, changed } = outcome;
  const page = swapped ? undefined : await pageToShow(outcome).catch(console.warn);
  // At once, so that even a call that follows immediately starts from the person's values.
  if (byAgent) fill(form, persons);
  setState(form, "");

  const show = async () => {
    const replaced = swapped
      ? await swapped.then(() => false)
      : await changePage(runtime, form, outcome, page ?? undefined);
    prepareForms();
    const current = findForm(document, name);
    if (changed) {
      const detail = { toolset: about(form).toolset, tool: name };
      document.body.dispatchEvent(new CustomEvent("webmcp:changed", { bubbles: true, detail }));
      pywebmcp.refresh();
    }
    if (current && byAgent) fill(current, persons);
    if (current && byAgent && !code && (swapped || (page && !outcome.effects))) startAfresh(current, name);
    if (!current || (replaced && !code)) return;
    const lines = `${result?.content?.[0]?.text ?? ""}`.split("\n");
    // What the page already shows beside its fields is not said twice.
    const unsaid = lines.filter((line) => !document.body.textContent.includes(line.replace(/^[\w.-]+: /, "")));
    const text = unsaid.join("\n") || (code ? "The form was not accepted." : "");
    showOutcome(
      current,
      !code && /^[[{"]/.test(text) ? "Done." : text,
      !!code,
      code && byAgent ? () => fill(current, submitted) : undefined,
    );
  };
  setTimeout(show);
  const detail = { tool: name, args: {}, result, code, ms: performance.now() - began };
  document.dispatchEvent(new CustomEvent("webmcp:result", { detail }));
  return result;
};

/**
 * After a success, a form that adds should be empty and one that edits should hold what was saved. Only the server
 * knows which this is.
 * @param {HTMLFormElement} form
 * @param {string} name
 */
const startAfresh = async (form, name) => {
  const before = JSON.stringify([...valuesOf(form)]);
  const html = await fetch(location.href).then(
    (response) => response.text(),
    () => "",
  );
  const fresh = findForm(parseHtml(html), name);
  if (fresh && before === JSON.stringify([...valuesOf(form)])) fill(form, valuesOf(fresh));
};

/** The HTML that the person should now see, if there is any. @param {Outcome} outcome */
const pageToShow = async ({ response, location: next, effects, code, ran }) => {
  // A tool that changes the page itself leaves only the form to be drawn afresh.
  const source = effects && !code ? await fetch(location.href) : ran && !next ? response : undefined;
  if (source?.headers.get("content-type")?.startsWith("text/html")) return parseHtml(await source.text());
  if (source?.headers.get("content-disposition")?.startsWith("attachment")) {
    const download = source.headers.get("content-disposition")?.match(/filename="?([^";]+)/)?.[1] ?? "";
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(await source.blob()), download }).click();
  }
};

/**
 * @param {Runtime} runtime
 * @param {HTMLFormElement} form
 * @param {Outcome} outcome
 * @param {Document} [page]
 * @returns Whether the whole page is being replaced, which says more than a message could.
 */
const changePage = async (runtime, form, { location: next, effects, code, webmcp }, page) => {
  if (effects) (await runtime.load_("effects"))(effects, form);
  const target = next && new URL(next, location.href);
  if (target ? /^https?:$/.test(target.protocol) : webmcp && !code && !effects) {
    // To this very address, or one that differs only after the #, `assign` would load nothing.
    const isHere = !target || (target.hash && target.href.split("#")[0] === location.href.split("#")[0]);
    announceLeaving();
    setTimeout(() => (isHere ? location.reload() : location.assign(target)), HANDOVER_MS);
    return true;
  }
  const counterpart = page && findForm(page, nameOf(form));
  const [old, fresh] = page && !code && !effects ? [document.body, page.body] : [form, counterpart];
  if (!fresh || !old.isConnected) return false;
  if (page && old === document.body) document.title = page.title;
  old.replaceWith(fresh);
  window.htmx?.process(fresh);
  runtime.announce_();
  return old !== form;
};
