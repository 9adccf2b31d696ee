/**
 * Runs in every frame that the Python client watches: reports the frame's tools, and calls them.
 * It is injected as it stands, less `export default`, so it imports nothing.
 *
 * @param {{name: string, argumentFormat: "object" | "json" | null}} settings `name` is also that of the binding.
 */
export default ({ name: channel, argumentFormat }) => {
  const root = /** @type {any} */ (window);
  const key = Symbol.for(channel);
  if (root[key]) return;

  const PROBE = `${channel}_probe`;
  const LONG = 65536;
  const page = `${Math.random()}`;
  /** @type {any} */
  let api;
  /** @type {Map<string, any>} */
  let tools = new Map();
  let [version, reported, isStale] = [0, "", true];
  /** @type {Promise<unknown> | undefined} */
  let listing;
  let [isLeaving, isStayingOnOrigin] = [false, false];
  /** @type {Map<number, {name: string, controller: AbortController, ended: Promise<any>, end: (outcome: any) => void, wake?: (news: any) => void, prompt?: any}>} */
  const calls = new Map();
  /** @type {any} An outcome that a navigation may keep from reaching Python. */
  let unheard;

  /** @param {string} name */
  const formFor = (name) =>
    [...document.querySelectorAll("form[toolname]")].find((form) => form.getAttribute("toolname") === name);

  /** @param {any} tool */
  const describe = ({ name, title, description, inputSchema, annotations }) => {
    const form = formFor(name);
    return {
      name,
      title,
      description,
      inputSchema,
      annotations,
      form: form && (form.hasAttribute("toolautosubmit") ? "autosubmit" : "manual"),
    };
  };

  const noteChange = () => {
    if (!isStale) setTimeout(push);
    isStale = true;
  };

  // Before any script of the page's has run, every registration can be seen as it is made. That spares each call two
  // DevTools events for what a tool throws, and a fresh list for what it changes.
  const seesAll = !document.documentElement && !!document.modelContext?.getTools;
  /** @type {Set<string>} */
  const watchedNames = new Set();

  const asText = (/** @type {unknown} */ answer) =>
    typeof answer === "string" ? answer : (JSON.stringify(answer) ?? null);

  /** The text of a result that is one long text block, which need not be made into JSON. @param {any} result */
  const longTextOf = (result) => {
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
  const packed = ({ answer, ...rest }) => {
    if (answer == null) return JSON.stringify(rest);
    const quote = answer.length > LONG && !answer.includes("\x7f") ? "\x7f" : undefined;
    return `${JSON.stringify({ ...rest, quote })}\n${quote ? answer.replaceAll('"', quote) : answer}`;
  };

  /**
   * The client's own calls carry their id among the arguments, and are heard here. The browser would lose a thrown
   * message, drop an answer once the page has begun to leave, and copy a long one between processes twice.
   * @param {any} tool
   */
  const watched = (tool) => {
    watchedNames.add(tool.name);
    const value = async (/** @type {any} */ input, /** @type {any} */ options) => {
      const call = calls.get(input?.[channel]);
      delete input?.[channel];
      if (!call) return tool.execute.call(undefined, input, options);
      try {
        const returned = await tool.execute.call(undefined, input, options);
        const block = longTextOf(returned);
        const answer = block ?? asText(returned) ?? "undefined";
        call.end({ answer, answered: true, isBlock: !!block });
        return answer.length > LONG ? "(The long result went straight to the pywebmcp client.)" : answer;
      } catch (/** @type {any} */ error) {
        const message = typeof error === "string" ? error : (error?.message ?? JSON.stringify(error));
        if (message) call.end({ error: message });
        throw error;
      }
    };
    return Object.create(tool, { execute: { value } });
  };

  if (seesAll) {
    const context = /** @type {any} */ (document.modelContext);
    const holder = Object.hasOwn(context, "registerTool") ? context : Object.getPrototypeOf(context);
    holder.registerTool = new Proxy(holder.registerTool, {
      apply(register, self, [tool, options]) {
        noteChange();
        options?.signal?.addEventListener?.("abort", noteChange);
        return Reflect.apply(register, self, [typeof tool?.execute === "function" ? watched(tool) : tool, options]);
      },
    });
  }

  // A frame's first real page may inherit the window of the blank one before it, and so this agent.
  let home = document;
  /** @type {((found: any[]) => void) | undefined} */
  let abandonListing;

  const findApi = () => {
    if (home !== document) {
      [home, api, isStale] = [document, undefined, true];
      abandonListing?.([]);
      watchDialogs();
    }
    if (api || !document.modelContext?.getTools) return;
    api = document.modelContext;
    api.addEventListener?.("toolchange", noteChange);
    api.addEventListener?.("toolactivated", (/** @type {any} */ { toolName }) => askAbout(formFor(toolName), toolName));
    isStale = true;
  };

  const readTools = async () => {
    isStale = false;
    let [found, problem] = [/** @type {any[]} */ ([]), ""];
    try {
      found = await new Promise((resolve, reject) => {
        abandonListing = resolve;
        api.getTools().then(resolve, reject);
      });
    } catch (error) {
      const why = isSecureContext ? "The page has no document.modelContext." : "The page is not a secure context.";
      problem = api ? `The browser refuses WebMCP here: ${error}` : why;
    }
    // Frames of one origin share a list, and each has an agent of its own.
    const own = found.filter((tool) => (tool.window ?? window) === window && tool.name !== PROBE);
    tools = new Map(own.map((tool) => [tool.name, tool]));
    const text = JSON.stringify({ problem, seesAll, tools: own.map(describe) });
    if (text !== reported) version++;
    reported = text;
  };

  const list = async () => {
    findApi();
    while (listing || isStale) {
      listing ??= readTools().finally(() => {
        listing = undefined;
      });
      await listing;
    }
  };

  /** @param {string} known The report that Python already has. */
  const report = (known) => (known === `${page}/${version}` ? null : { page, version, state: reported });

  let pushed = "";
  const push = async () => {
    await list();
    const news = report(pushed);
    pushed = `${page}/${version}`;
    if (news) root[channel]?.(news).catch(() => {});
  };

  /** Long enough for what a tool set going, such as a re-render or a zero timer, to have happened. */
  const nextTasks = async () => {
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

  /** @param {any} news @param {string} [name] The tool that it is about, if that is known. */
  const tell = (news, name) => {
    const open = [...calls.values()].filter((call) => call.wake && !call.prompt);
    const call =
      open.find((each) => each.name === name) ?? (/^(approval|dialog)$/.test(news.prompt?.kind) ? open[0] : undefined);
    if (call) call.prompt = news.prompt;
    call?.wake?.(news);
  };

  /** @param {Element | undefined} form @param {string} name */
  const askAbout = (form, name) => {
    if (!form || form.hasAttribute("toolautosubmit")) return;
    const controls = /** @type {any[]} */ ([...form.querySelectorAll("input, select, textarea")]);
    const isSent = (/** @type {any} */ each) =>
      each.name &&
      !/^(hidden|submit|button|file)$/.test(each.type) &&
      (each.checked || !/^(radio|checkbox)$/.test(each.type));
    const fields = controls
      .filter(isSent)
      .map((each) => [
        each.name,
        each.type === "password"
          ? "(hidden)"
          : each.selectedOptions
            ? [...each.selectedOptions].map((option) => option.label).join(", ")
            : each.value,
      ]);
    tell({ prompt: { kind: "form", text: form.getAttribute("tooldescription"), fields } }, name);
  };

  const noteLeaving = () => {
    isLeaving = true;
    // A form that navigates may never be answered.
    for (const call of calls.values()) if (formFor(call.name)) nextTasks().then(() => isLeaving && call.wake?.({}));
  };

  const isNative = () => `${api.executeTool}`.includes("[native code]");

  /** Which way this runtime wants arguments, found with a tool of our own so that the page's never runs twice. */
  const detectFormat = async () => {
    if (isNative()) return "either";
    const probing = new AbortController();
    try {
      let received;
      const execute = (/** @type {any} */ input) => {
        received = input?.probe;
        return "ok";
      };
      await api.registerTool(
        { name: PROBE, description: "A probe.", inputSchema: { type: "object" }, execute },
        probing,
      );
      const probe = (await api.getTools()).find((/** @type {any} */ tool) => tool.name === PROBE);
      await api.executeTool(probe, { probe: 1 });
      return received === 1 ? "object" : "json";
    } catch {
      return "json";
    } finally {
      probing.abort();
    }
  };
  /** @type {Promise<string> | string | null} */
  let format = argumentFormat;

  /** @param {number} id @param {any} tool @param {string} json @param {AbortSignal} signal */
  const execute = async (id, tool, json, signal) => {
    const wanted = await (format ??= detectFormat());
    const isHeard = isNative() && watchedNames.has(tool.name) && !formFor(tool.name);
    const args = Object.assign(JSON.parse(json), isHeard && { [channel]: id });
    const input = wanted === "json" ? JSON.stringify(args) : args;
    // A browser that wants text converts its argument, so one object suits both the old and the new.
    if (wanted === "either") Object.setPrototypeOf(args, { [Symbol.toPrimitive]: () => JSON.stringify(args) });
    try {
      const answer = await api.executeTool(tool, input, { signal });
      return { answer: asText(answer), answered: true };
    } catch (/** @type {any} */ error) {
      return { error: `${error?.message ?? error}`, isVague: !seesAll && error?.name === "UnknownError" };
    }
  };

  /** @param {number} id @param {number} ms @param {string} known */
  const wait = async (id, ms, known) => {
    const call = calls.get(id);
    if (!call) return JSON.stringify({ gone: true });
    call.prompt = undefined;
    /** @type {any} */
    let timer;
    const outcome = await new Promise((wake) => {
      call.wake = wake;
      call.ended.then(wake);
      timer = setTimeout(wake, ms, { timedOut: true });
    });
    clearTimeout(timer);
    call.wake = undefined;
    if (outcome.timedOut) call.controller.abort();
    if (!outcome.prompt) calls.delete(id);
    unheard = outcome.answer ? { id, ...outcome } : undefined;
    if (!isLeaving && !outcome.prompt) {
      // A change that was asked for just now has not yet fired its event.
      const mayHaveChanged = !tools.get(call.name)?.annotations?.readOnlyHint;
      if (mayHaveChanged || document.forms.length) await nextTasks();
      const hasForms = reported.includes('"form":') || !!document.querySelector("form[toolname]");
      isStale ||= mayHaveChanged && (!seesAll || hasForms);
      if (!isLeaving) await list();
    }
    if (!isLeaving) unheard = undefined;
    return packed({ ...outcome, isLeaving, report: report(known) });
  };

  root[key] = {
    /** @param {string} known */
    async look(known) {
      unheard = undefined;
      await nextTasks();
      isStale = true;
      await list();
      return JSON.stringify({ report: report(known) });
    },

    /** @param {number} id @param {string} name @param {string} json @param {number} ms @param {string} known */
    async call(id, name, json, ms, known) {
      await list();
      const tool = tools.get(name);
      if (!tool) return JSON.stringify({ gone: true, report: report(known) });
      isLeaving = false;
      const controller = new AbortController();
      const { promise: ended, resolve: end } = Promise.withResolvers();
      calls.set(id, { name, controller, ended, end });
      execute(id, tool, json, controller.signal).then(end);
      return wait(id, ms, known);
    },

    wait,

    /** Pass on what a person said, then wait. @param {number} id @param {boolean} yes @param {number} ms @param {string} known */
    answer(id, yes, ms, known) {
      const call = calls.get(id);
      const kind = call?.prompt?.kind;
      const waiting = wait(id, ms, known);
      const form = call && kind === "form" && formFor(call.name);
      if (kind === "approval") {
        const buttons = document.querySelector("webmcp-approval")?.shadowRoot?.querySelectorAll("button");
        buttons?.[yes ? 1 : 0].click();
      } else if (!yes) {
        call?.wake?.({ declined: true });
        call?.controller.abort();
      } else if (form) {
        const valid = /** @type {any} */ (form).noValidate || HTMLFormElement.prototype.checkValidity.call(form);
        const submitter = /** @type {any} */ (form.querySelector("[type=submit], button:not([type])"));
        if (valid) HTMLFormElement.prototype.requestSubmit.call(form, submitter);
        else {
          const invalid = /** @type {any[]} */ ([...form.querySelectorAll(":invalid[name]")]);
          call.wake?.({ error: invalid.map((each) => `${each.name}: ${each.validationMessage}`).join("\n") });
          call.controller.abort();
        }
      }
      return waiting;
    },

    /** @param {number} id */
    cancel(id) {
      calls.get(id)?.controller.abort();
      calls.delete(id);
      return "{}";
    },

    /** What a person or a crawler would learn from the page that a call has led to. */
    arrival() {
      const blocks = [...document.querySelectorAll('script[type="application/ld+json"]')].map(
        (each) => each.textContent,
      );
      const [entry] = /** @type {any[]} */ (performance.getEntriesByType("navigation"));
      let carried = null;
      try {
        carried = JSON.parse(sessionStorage.getItem(channel) ?? "null");
        sessionStorage.removeItem(channel);
      } catch {}
      return JSON.stringify({ blocks, status: entry?.responseStatus || null, carried });
    },
  };

  root.navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
    isStayingOnOrigin = event.destination.url.startsWith(`${location.origin}/`);
    queueMicrotask(
      () =>
        event.destination.sameDocument ||
        root.navigation.transition ||
        event.defaultPrevented ||
        event.downloadRequest !== null ||
        noteLeaving(),
    );
  });
  // A router may take the navigation over, which shows only afterwards.
  root.navigation?.addEventListener("currententrychange", () => {
    isLeaving = false;
  });
  addEventListener("submit", (event) => calls.size && setTimeout(() => event.defaultPrevented || noteLeaving()), true);
  addEventListener(
    "webmcp:leaving",
    () => {
      isLeaving = true;
    },
    true,
  );
  addEventListener(
    "webmcp:approval",
    (/** @type {any} */ { detail: { text, arguments: fields, isBuiltIn, tool } }) =>
      tell({ prompt: { kind: isBuiltIn ? "approval" : "dialog", text, fields } }, tool),
    true,
  );
  const dialogs = new MutationObserver((changes) => {
    const dialog =
      calls.size &&
      changes.map((change) => /** @type {HTMLElement} */ (change.target)).find((each) => each.matches("dialog:modal"));
    // A tool may also open a dialog as its work and then return.
    if (dialog)
      setTimeout(
        () =>
          dialog.matches(":modal") &&
          tell({ prompt: { kind: "dialog", text: dialog.textContent?.trim(), fields: [] } }),
        250,
      );
  });
  const watchDialogs = () => dialogs.observe(document, { subtree: true, attributeFilter: ["open"] });
  watchDialogs();

  // A polyfill may arrive at any time, and announces nothing.
  const poll = setInterval(() => {
    if (home !== document || (!api && document.modelContext?.getTools)) push();
    else if (api && location.href !== "about:blank") clearInterval(poll);
  }, 50);
  // DevTools stops listening to a page as soon as the next one is ready, which may be before a busy tool has answered.
  addEventListener("pagehide", () => {
    try {
      if (unheard && isStayingOnOrigin) sessionStorage.setItem(channel, JSON.stringify(unheard));
    } catch {} // A sandboxed frame has no storage, and any may be full.
    unheard = undefined;
  });
  addEventListener("pageshow", () => {
    pushed = "";
    isLeaving = false;
    push();
  });
  push();
};
