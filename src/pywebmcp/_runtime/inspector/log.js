/** Makes calls by hand, and keeps a record of the latest calls, whoever made them. */

import { objectAndText } from "../arguments.js";
import { lengthOf } from "./budgets.js";

const MOST_CALLS = 100;
const MOST_TEXT = 10_000;

/** @param {string} text */
const clip = (text) => (text.length > MOST_TEXT ? text.slice(0, MOST_TEXT) + "…" : text);

/** @param {unknown} value */
const asJson = (value) => {
  try {
    return JSON.stringify(value, (_, each) => (typeof each === "bigint" ? `${each}` : each)) ?? "";
  } catch (error) {
    return `${error}`;
  }
};

/** @param {any} result @returns {[text: string, size: number]} */
const readResult = (result) => {
  if (!Array.isArray(result?.content)) {
    const text = typeof result === "string" ? result : asJson(result);
    return [text, lengthOf(text)];
  }
  /** @type {any[]} */
  const blocks = result.content;
  const text = blocks.map((block) => block?.text ?? `[${block?.type}]`).join("\n");
  return [text, blocks.reduce((size, block) => size + lengthOf(block?.text), 0)];
};

/** `executeTool` gives text. Only a result made of blocks is unpacked, since parsing rounds long numbers.
 * @param {any} answer */
const unpack = (answer) => {
  try {
    const parsed = JSON.parse(answer);
    return Array.isArray(parsed.content) || parsed.isError ? parsed : answer;
  } catch {
    return answer;
  }
};

/** @param {Runtime} runtime @param {() => void} changed */
export const keepLog = (runtime, changed) => {
  /** @type {LoggedCall[]} Newest first. */
  const calls = [];
  /** @type {WeakMap<object, LoggedCall>} Our own tools report through an event, which these arguments identify. */
  const byArguments = new WeakMap();
  /** @type {Set<{name: string}>} Calls made by hand whose `toolactivated` is still to come. */
  const awaited = new Set();

  /** @param {LoggedCall} call */
  const add = (call) => {
    calls.unshift(call);
    calls.splice(MOST_CALLS);
    changed();
    return call;
  };

  /** @param {DocumentEventMap["webmcp:result"]["detail"]} detail */
  const record = ({ tool, args, result, code, ms }) => {
    const [text, size] = readResult(result);
    return add({
      name_: tool,
      at_: new Date(Date.now() - ms),
      outcome_: code || "ok",
      args_: clip(asJson(args ?? {})),
      text_: clip(text),
      size_: size,
      ms_: ms,
    });
  };

  /** @param {any} event */
  const activated = ({ toolName: name }) => {
    const byHand = [...awaited].find((call) => call.name === name);
    if (byHand) awaited.delete(byHand);
    else if (!runtime.entries_.get(name)?.state_.isRegistered) {
      add({ name_: `${name}`, at_: new Date(), outcome_: "activated" });
    }
  };

  document.addEventListener("webmcp:result", ({ detail }) => {
    const call = record(detail);
    if (detail.args instanceof Object) byArguments.set(detail.args, call);
  });

  return {
    calls_: calls,

    clear_() {
      calls.length = 0;
      changed();
    },

    /** @param {EventTarget} api */
    follow_(api) {
      // The polyfill fires it on the window.
      for (const target of [api, window]) target.addEventListener("toolactivated", activated);
    },

    /** @param {InspectedTool} tool @param {object} args @param {AbortSignal} signal @returns {Promise<LoggedCall>} */
    async run_({ descriptor_: { name }, handle_: handle }, args, signal) {
      const began = performance.now();
      const mark = { name };
      let result, code;
      try {
        if (!handle) {
          await pywebmcp.execute(name, args, { signal });
          return /** @type {LoggedCall} */ (byArguments.get(args));
        }
        awaited.add(mark);
        result = unpack(
          await /** @type {any} */ (document.modelContext).executeTool(handle, objectAndText(args), { signal }),
        );
        if (result?.isError) code = `${result.structuredContent?.code ?? "error"}`;
      } catch (error) {
        [code, result] = signal.aborted ? ["cancelled", "Cancelled. The tool may have run."] : ["error", `${error}`];
      } finally {
        awaited.delete(mark);
      }
      return record({ tool: name, args, result, code, ms: performance.now() - began });
    },
  };
};
