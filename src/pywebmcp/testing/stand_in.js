/**
 * A stand-in `document.modelContext` for tests in a browser that has none. One suite holds it to Chromium's behaviour.
 * It covers one document's own tools: not declarative forms, and not other frames. It is injected as it stands.
 */
(() => {
  if ("modelContext" in document || !isSecureContext) return;

  const HINTS = ["readOnlyHint", "untrustedContentHint", "consequentialHint", "debugging"];
  /** @type {Map<string, any>} */
  const tools = new Map();
  const nextTask = () => new Promise((resume) => setTimeout(resume));
  const unknown = (/** @type {string} */ why) => new DOMException(why, "UnknownError");

  /** @param {string} text */
  const isTrustworthy = (text) => {
    const url = URL.parse(text);
    return url?.protocol === "https:" || /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/.test(url?.hostname ?? "");
  };

  /** @param {unknown} value */
  const asText = (value) =>
    (typeof value === "object" && value ? JSON.stringify(value) : `${value}`) || "Operation succeeded";

  class ModelContext extends EventTarget {
    /** @type {((event: Event) => void) | null} */
    ontoolchange = null;
    /** @type {((event: Event) => void) | null} */
    ontoolactivated = null;
    /** @type {((event: Event) => void) | null} */
    ontoolcancel = null;

    /** @param {"toolchange" | "toolactivated" | "toolcancel"} type @param {object} [more] */
    #fire(type, more) {
      const event = Object.assign(new Event(type), more);
      this.dispatchEvent(event);
      this[`on${type}`]?.(event);
    }

    /** @param {any} tool @param {{signal?: AbortSignal, exposedTo?: string[]}} [options] */
    async registerTool(tool, { signal, exposedTo = [] } = {}) {
      const { name, title = "", description, inputSchema, annotations, execute } = tool;
      if (name === undefined || description === undefined || typeof execute !== "function") {
        throw new TypeError("A tool needs a name, a description and an execute function.");
      }
      if (inputSchema !== undefined && (typeof inputSchema !== "object" || !inputSchema)) {
        throw new TypeError("inputSchema must be an object.");
      }
      if (tools.has(name)) throw new DOMException("Duplicate tool name", "InvalidStateError");
      if (!/^[\w.-]{1,128}$/.test(name)) throw new DOMException("Invalid tool name", "InvalidStateError");
      if (description === "") throw new DOMException("Description is required", "InvalidStateError");
      const schema = JSON.stringify(inputSchema);
      signal?.throwIfAborted();
      if (!exposedTo.every(isTrustworthy)) throw new DOMException("exposedTo takes secure origins.", "SecurityError");

      const hints = annotations && Object.fromEntries(HINTS.map((hint) => [hint, !!annotations[hint]]));
      tools.set(name, { name, title, description, schema, hints, execute });
      const announce = () => nextTask().then(() => this.#fire("toolchange"));
      signal?.addEventListener("abort", () => tools.delete(name) && announce());
      await announce();
      signal?.throwIfAborted();
    }

    async getTools() {
      await nextTask();
      return [...tools.keys()].sort().map((key) => {
        const { name, title, description, schema, hints } = tools.get(key);
        const more = {
          ...(schema && { inputSchema: JSON.parse(schema) }),
          ...(hints && { annotations: { ...hints } }),
        };
        return { name, title, description, origin, window, ...more };
      });
    }

    /** @param {any} tool @param {unknown} [input] @param {{signal?: AbortSignal}} [options] */
    async executeTool(tool, input = {}, { signal } = {}) {
      if (typeof tool !== "object" || !tool?.window) throw new TypeError("executeTool takes a tool from getTools().");
      if (typeof input !== "object" || !input) throw new TypeError("The input must be an object.");
      const json = JSON.stringify(input);
      await nextTask();
      signal?.throwIfAborted();
      const { name: toolName, execute } = tools.get(tool.name) ?? {};
      if (!execute) throw unknown("The tool was not found.");

      const running = new AbortController();
      return new Promise((resolve, reject) => {
        const cancel = () => {
          reject(signal?.reason);
          running.abort();
          this.#fire("toolcancel", { toolName });
        };
        signal?.addEventListener("abort", cancel);
        (async () => asText(await execute(JSON.parse(json), { signal: running.signal })))()
          .then(resolve, () => reject(unknown("The tool failed.")))
          .finally(() => signal?.removeEventListener("abort", cancel));
        this.#fire("toolactivated", { toolName });
      });
    }
  }

  Object.defineProperty(document, "modelContext", { value: new ModelContext(), configurable: true });
})();
