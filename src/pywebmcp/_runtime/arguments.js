/**
 * Arguments for `executeTool`. Chromium wants an object; its earlier versions and the polyfill want JSON text. This is
 * both, so no call needs a second try.
 * @param {object} args
 */
export const objectAndText = (args) => ({ ...args, [Symbol.toPrimitive]: () => JSON.stringify(args) });
