// The page's hands and the agent's eyes. It sees tools only through `document.modelContext`.
window.tab = (() => {
  const api = document.modelContext;
  const id = crypto.randomUUID();
  const [removed, calls, taken, errors] = [new Map(), new Map(), new Map(), []];
  const slot = (number) => document.querySelectorAll(".slot")[number];
  const mount = (number) => document.getElementById(`m${number}`);
  const parse = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;
  const gaps = {
    none: () => {},
    microtask: () => Promise.resolve(),
    task: () => new Promise((resume) => setTimeout(resume)),
    frame: () => new Promise((resume) => requestAnimationFrame(() => setTimeout(resume))),
  };

  addEventListener("error", (event) => errors.push(event.message));
  addEventListener("unhandledrejection", (event) => errors.push(`${event.reason}`));
  addEventListener("pageshow", () => arrived(id));

  let listing = 0;
  const plainFetch = fetch;
  window.fetch = async (address, options) => {
    if (!`${address}`.endsWith("/list")) return plainFetch(address, options);
    listing++;
    try {
      const response = await plainFetch(address, options);
      await response.clone().text();
      return response;
    } finally {
      listing--;
    }
  };

  const changes = {
    add: (place, html) => slot(place).append(parse(html)),
    remove: (number) => removed.set(number, mount(number)).get(number).remove(),
    restore: (number, place) => slot(place).append(removed.get(number)),
    move: (number, place) => slot(place).append(mount(number)),
    redraw: (place) => slot(place).replaceChildren(parse(slot(place).innerHTML)),
    morph(number, html) {
      const [old, wanted] = [mount(number), parse(html).firstChild];
      for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of wanted.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    },
    hide(place, way, isHidden) {
      const section = slot(place).closest("section");
      if (way === "hidden") section.hidden = isHidden;
      else if (way === "details") section.querySelector("details").open = !isHidden;
      else if (way === "dialog") section.querySelector("dialog")[isHidden ? "close" : "show"]();
      else section.classList.toggle(way, isHidden);
    },
    refresh: () => void pywebmcp.refresh(),
  };

  const list = async () =>
    JSON.stringify(
      (await api.getTools())
        .map(({ name, description, inputSchema }) => [name, [description, inputSchema?.properties.choice?.enum ?? []]])
        .sort(),
    );

  const change = async (steps) => {
    for (const [gap, name, ...args] of steps) {
      changes[name](...args);
      if (gap !== "none") await gaps[gap]();
    }
  };

  return {
    change,
    take(name, description) {
      const { signal } = taken.set(name, new AbortController()).get(name);
      return api.registerTool({ name, description, execute() {} }, { signal });
    },
    giveUp(name) {
      taken.get(name).abort();
      document.head.toggleAttribute("hidden"); // A refused registration waits for the next change, whatever it is.
    },
    barFromCache: () => addEventListener("unload", () => {}),

    /** `meanwhile` is made while the call is on its way to the runtime. */
    async start(name, args, meanwhile) {
      const tool = (await api.getTools()).find((each) => each.name === name);
      const controller = new AbortController();
      const answer = api.executeTool(tool, args, { signal: controller.signal }).then(
        async (text) => ({ result: JSON.parse(text), listed: JSON.parse(await list()) }),
        (error) => ({ rejected: error.name }),
      );
      calls.set(args.call, { controller, answer });
      await change(meanwhile);
    },
    cancel: (call) => calls.get(call).controller.abort(),
    answer: (call) => calls.get(call).answer,

    /** The list once it is `expected` with no listing under way, or as it stands when patience runs out. */
    async settle(expected, patienceMs) {
      const deadline = performance.now() + patienceMs;
      for (;;) {
        await gaps.frame();
        const wasQuiet = !listing;
        const listed = await list();
        if ((wasQuiet && !listing && listed === JSON.stringify(expected)) || performance.now() > deadline) {
          return { listed: JSON.parse(listed), errors };
        }
      }
    },
  };
})();
