/** What every part needs of the page. */

export const { channel } = agentSettings;
export const root = /** @type {any} */ (window);

/**
 * @typedef {object} Call
 * @property {string} name
 * @property {AbortController} controller
 * @property {Promise<any>} ended
 * @property {(outcome: any) => void} end
 * @property {(news: any) => void} [wake] Set while Python is waiting.
 * @property {any} [prompt] What a person has yet to answer.
 */

/** @type {Map<number, Call>} The client's calls that are under way. */
export const calls = new Map();

/** @param {string} name */
export const formFor = (name) =>
  [...document.querySelectorAll("form[toolname]")].find((form) => form.getAttribute("toolname") === name);

/** Long enough for what a tool set going, such as a re-render or a zero timer, to have happened. */
export const nextTasks = async () => {
  const { port1, port2 } = new MessageChannel();
  for (let turn = 0; turn < 2; turn++) {
    await new Promise((resume) => {
      port1.onmessage = resume;
      port2.postMessage(null);
    });
  }
  port1.close();
  if (!document.hidden) await new Promise((resume) => setTimeout(resume));
};
