/** A tool's answer, on its way to Python. */

export const LONG = 65536;

export const asText = (/** @type {unknown} */ answer) =>
  typeof answer === "string" ? answer : (JSON.stringify(answer) ?? null);

/** The text of a result that is one long text block, which need not be made into JSON. @param {any} result */
export const longTextOf = (result) => {
  const text = result?.content?.[0]?.text;
  if (typeof text !== "string" || text.length <= LONG) return;
  const frame = JSON.stringify(result, (_, each) => (each === text ? 0 : each));
  return frame === '{"content":[{"type":"text","text":0}]}' ? text : undefined;
};

/**
 * An answer follows its outcome as it is. Each of the three programs on the way to Python is slow to escape a
 * quotation mark, so in a long one a character that needs no escape stands in for it.
 * @param {any} outcome
 */
export const packed = ({ answer, ...rest }) => {
  if (answer == null) return JSON.stringify(rest);
  const quote = answer.length > LONG && !answer.includes("\x7f") ? "\x7f" : undefined;
  return `${JSON.stringify({ ...rest, quote })}\n${quote ? answer.replaceAll('"', quote) : answer}`;
};
