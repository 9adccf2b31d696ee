/** Shows a call, under the form that made it or in the log. */

import { gauge, RESULT } from "./budgets.js";
import { badge, figure, h } from "./dom.js";

/** @type {Map<string, string>} */
const TONES = new Map(Object.entries({ ok: "good", activated: "", cancelled: "warn" }));

/** @param {string} label @param {string} text */
export const codeBlock = (label, text) => h("pre", { tabindex: "0", role: "group", "aria-label": label }, text);

/** @param {LoggedCall} call */
export const callSummary = ({ outcome_, ms_, size_ = 0 }) => [
  size_ > RESULT && badge("over budget", "warn"),
  badge(outcome_, TONES.get(outcome_) ?? "bad"),
  ms_ !== undefined && h("span", "muted duration", `${figure(Math.round(ms_))} ms`),
];

/** @param {LoggedCall} call */
export const callDetails = ({ text_, size_ }) =>
  size_ === undefined
    ? [h("p", "muted", "The browser reports only the name when another script's tool is called.")]
    : [text_ ? codeBlock("Result", text_) : h("p", "muted", "No content."), gauge(["Result", size_, RESULT])];

/** @param {LoggedCall} call */
export const createCallRow = (call) =>
  h(
    "details",
    "row call",
    h(
      "summary",
      {},
      h(
        "span",
        "line",
        h("time", "muted", call.at_.toTimeString().slice(0, 8)),
        h("span", "name", call.name_),
        ...callSummary(call),
      ),
      call.args_ && h("span", "brief code", call.args_),
    ),
    h("div", "body stack", call.args_ && codeBlock("Arguments", call.args_), ...callDetails(call)),
  );
