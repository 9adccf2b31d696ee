/** Decides how a parameter is entered, and turns what was entered into its value. */

/** @typedef {"choice" | "text" | "number" | "json"} Kind */

/** @param {any} schema @returns {any[]} */
const branches = (schema) => [schema.anyOf ?? schema.oneOf ?? []].flat().map(Object);

/** @param {any} schema @returns {string[]} */
export const typesOf = (schema) =>
  [...new Set([schema.type ?? branches(schema).flatMap((branch) => branch.type ?? "any")].flat())].filter(
    (type) => typeof type === "string" && type !== "null",
  );

/** @param {any} schema @returns {[json: string, label: string][] | undefined} */
export const choicesOf = (schema) => {
  const constants = branches(schema).filter((branch) => "const" in branch);
  const titles = new Map(constants.map((branch) => [branch.const, branch.title]));
  /** @type {unknown[]} */
  let values;
  if (Array.isArray(schema.enum)) values = schema.enum;
  else if ("const" in schema) values = [schema.const];
  else if (constants[0] && constants.length === branches(schema).length) values = [...titles.keys()];
  else if (`${typesOf(schema)}` === "boolean") values = [true, false];
  else return;
  return values.map((value) => {
    const json = JSON.stringify(value);
    const plain = (typeof value === "string" && value) || json;
    const title = titles.get(value);
    return [json, typeof title === "string" && title && title !== plain ? `${title} (${plain})` : plain];
  });
};

/** @param {any} schema @returns {Kind} */
export const kindOf = (schema) => {
  if (choicesOf(schema)) return "choice";
  const others = typesOf(schema).filter((type) => type !== "integer" && type !== "number");
  if (`${others}` === "string") return "text";
  return typesOf(schema)[0] && !others[0] ? "number" : "json";
};

/** @param {string} text */
const isLongInteger = (text) => /^[+-]?\d+$/.test(text) && !Number.isSafeInteger(+text);

/** @param {string} text */
const parseJson = (text) => {
  JSON.parse(text); // So that an error points into the text as it was typed.
  const tokens = /"(?:\\.|[^"\\])*"|-?\d[\d.eE+-]*/g;
  return JSON.parse(
    text.replace(tokens, (token) => (isLongInteger(token) ? `"${token}"` : token)),
    (_, value) => (typeof value === "number" ? finite(value) : value),
  );
};

/** JSON would send anything else as null. @param {number} number */
const finite = (number) => {
  if (!Number.isFinite(number)) throw new Error("Enter a finite number.");
  return number;
};

/**
 * Only what cannot be read is refused here: whether a value is acceptable is for the tool to say.
 * An integer that a JavaScript number would round stays a string of digits.
 * @param {Kind} kind
 * @param {string} entered
 * @param {boolean} required
 * @returns {unknown} Nothing for a parameter to leave out.
 */
export const readValue = (kind, entered, required) => {
  if (kind === "text") return entered || (required ? "" : undefined);
  const text = entered.trim();
  if (!text) return;
  if (kind === "number") return isLongInteger(text) ? text : finite(+text);
  return kind === "choice" ? JSON.parse(text) : parseJson(text);
};
