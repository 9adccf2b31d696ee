/** One tool's row in the list. */

import { budgetUse, gauge, isOver } from "./budgets.js";
import { codeBlock } from "./call-view.js";
import { badge, fill, h } from "./dom.js";
import { createForm } from "./form.js";

const HINTS = {
  readOnlyHint: "read-only",
  untrustedContentHint: "untrusted content",
  consequentialHint: "consequential",
};

/** @param {InspectedTool} tool @param {import("./form.js").Run} run */
export const createToolRow = (tool, run) => {
  const summary = h("summary");
  const about = h("div", "stack");
  const budgets = h("div", "gauges");
  const schema = codeBlock("Input schema", "");
  const form = createForm(tool, run);
  const body = h(
    "div",
    "body stack",
    about,
    form.element_,
    h("h3", {}, "Budgets"),
    budgets,
    h("details", "schema", h("summary", {}, "Input schema"), schema),
  );
  const element = h("details", "row tool", summary, body);
  let shown = "";

  const update = () => {
    const { descriptor_: descriptor, source_, status_, registrations_, isRunning_, error_ } = tool;
    const state = JSON.stringify([descriptor, source_, status_, registrations_, isRunning_, error_]);
    if (state === shown) return;
    shown = state;

    const { name, title, description, annotations, inputSchema, exposedTo, page } = descriptor;
    const uses = budgetUse(descriptor);
    const hints = Object.entries(HINTS).filter(([hint]) => Object(annotations)[hint]);
    element.dataset.status = status_;
    fill(
      summary,
      h(
        "span",
        "line",
        h("span", "name", name),
        isRunning_ && badge("running", "accent"),
        uses.some(isOver) && badge("over budget", "warn"),
        badge(source_),
        h("span", "status", status_, registrations_ > 0 && ` ×${registrations_}`),
      ),
      h("span", error_ ? "brief bad" : "brief", error_ || title || description),
    );
    fill(
      about,
      error_ && h("p", "note bad", error_),
      title && h("strong", {}, title),
      h("p", "description", description),
      hints[0] && h("div", "line", ...hints.map(([, label]) => badge(label, "accent"))),
      page &&
        h(
          "p",
          "muted",
          `Read from the page: ${Object.entries(page)
            .map(([key, selector]) => `${key} (${selector})`)
            .join(", ")}`,
        ),
      exposedTo && h("p", "muted", `Exposed to: ${exposedTo}`),
    );
    fill(budgets, ...uses.map(gauge));
    fill(schema, JSON.stringify(inputSchema, null, 2) ?? "None was given.");
    form.update_();
  };

  return { element_: element, update_: update };
};
