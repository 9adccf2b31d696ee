/** Chrome's character budgets for what an agent must read, measured as the server measures them. */

import { figure, h } from "./dom.js";

const NAME = 30;
const DESCRIPTION = 500;
const PARAMETER_DESCRIPTION = 150;
export const RESULT = 1500;

/** @typedef {[what: string, used: number, budget: number]} Use */

/** In code points, as Python counts. @param {unknown} text */
export const lengthOf = (text) => (typeof text === "string" ? text.replace(/[\u{10000}-\u{10ffff}]/gu, " ").length : 0);

/** @param {Use} use */
export const isOver = ([, used, budget]) => used > budget;

/** Every parameter, nested ones too. @param {any} schema @returns {[string, any][]} */
const parameters = (schema) => {
  if (!schema || typeof schema !== "object") return [];
  const own = Object.entries(schema.properties ?? {});
  const nested = [own.map(([, child]) => child), schema.items, schema.anyOf, Object.values(schema.$defs ?? {})];
  return [...own, ...nested.flat().flatMap(parameters)];
};

/** All that are over their budget, or else the one that comes nearest. @param {Use[]} uses */
const notable = (uses) => (uses.some(isOver) ? uses.filter(isOver) : uses.sort((a, b) => b[1] - a[1]).slice(0, 1));

/** @param {InspectedTool["descriptor_"]} descriptor @returns {Use[]} */
export const budgetUse = ({ name, description, inputSchema }) => {
  const all = parameters(inputSchema);
  const described = all.filter(([, schema]) => schema?.description);
  return [
    ["Name", lengthOf(name), NAME],
    ["Description", lengthOf(description), DESCRIPTION],
    ...notable(all.map(([key]) => [`Name of ${key}`, lengthOf(key), NAME])),
    ...notable(
      described.map(([key, schema]) => [`Description of ${key}`, lengthOf(schema.description), PARAMETER_DESCRIPTION]),
    ),
  ];
};

/** @param {Use} use */
export const gauge = (use) => {
  const [what, used, budget] = use;
  return h(
    "div",
    isOver(use) ? "gauge over" : "gauge",
    h("span", {}, what),
    h("span", {}, `${figure(used)} / ${figure(budget)}`, isOver(use) && `, ${figure(used - budget)} over`),
    h("progress", { value: `${used}`, max: `${budget}`, "aria-hidden": "true" }),
  );
};
