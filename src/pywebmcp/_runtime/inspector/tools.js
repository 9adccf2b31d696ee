/** Follows the page's tools: ours from the registry, everyone else's from the browser. */

/** `toolchange` fires once for each tool, and `getTools` is too slow to follow every one. */
const SETTLE_MS = 50;
/** A frame that goes away takes its tools with it and fires nothing. */
const FRAME_CHECK_MS = 1000;

/** @param {any} listed @returns {InspectedTool["source_"]} */
const sourceOf = ({ name, window: owner = window }) => {
  if (owner !== window) return "frame";
  return document.querySelector(`form[toolname="${CSS.escape(name)}"]`) ? "form" : "script";
};

/** @param {Runtime} runtime @param {() => void} changed */
export const watchTools = (runtime, changed) => {
  const { entries_: entries } = runtime;
  /** @type {Map<string, InspectedTool>} In order of first sight, so that a row never moves. */
  const tools = new Map();
  /** @type {WeakMap<object, number>} Frames share one list, so a name alone is not a key. */
  const windows = new WeakMap();
  let windowCount = 0;
  let timer = 0;
  let reading = Promise.resolve();
  let listError = "";

  const readOurs = () => {
    for (const [name, { state_: state, descriptor_, mounts_ }] of entries) {
      const live = state.isRegistered ? "registered" : state.registrationError ? "error" : "offered";
      /** @type {InspectedTool} */
      const now = {
        descriptor_,
        source_: "python",
        status_: mounts_[0] ? live : "withdrawn",
        registrations_: state.registrations,
        isRunning_: state.isExecuting,
        error_: state.registrationError,
      };
      tools.set(`:${name}`, Object.assign(tools.get(`:${name}`) ?? {}, now));
    }
  };

  /** What the browser lists, less whatever was ours at any moment while it answered. */
  const listOthers = async () => {
    const before = new Map(
      [...entries].map(([name, { state_ }]) => [name, state_.isRegistered ? -1 : state_.registrations]),
    );
    const listed = (await document.modelContext?.getTools?.()) ?? [];
    await Promise.all([...entries.values()].map((entry) => entry.registering_));
    return listed.filter(
      ({ name, window: owner = window }) =>
        owner !== window || (entries.get(name)?.state_.registrations ?? 0) === (before.get(name) ?? 0),
    );
  };

  /** @param {any} listed */
  const noteOther = (listed) => {
    const { name, title, description, inputSchema, annotations, window: owner = window } = listed;
    const descriptor = { name, title, description, inputSchema, annotations };
    if (!windows.has(owner)) windows.set(owner, ++windowCount);
    const key = `${windows.get(owner)}:${name}`;
    const tool = tools.get(key) ?? /** @type {InspectedTool} */ ({ registrations_: 0 });
    if (tool.status_ !== "registered" || JSON.stringify(descriptor) !== JSON.stringify(tool.descriptor_)) {
      tool.registrations_++;
      tool.descriptor_ = descriptor;
    }
    tools.set(key, Object.assign(tool, { source_: sourceOf(listed), status_: "registered", handle_: listed }));
    return tool;
  };

  const readOthers = async () => {
    try {
      const live = new Set((await listOthers()).map(noteOther));
      for (const tool of tools.values()) if (tool.handle_ && !live.has(tool)) tool.status_ = "withdrawn";
      if ([...live].some((tool) => tool.source_ === "frame")) readSoon(FRAME_CHECK_MS);
      listError = "";
    } catch (error) {
      listError = `The browser will not list this page's tools. ${error}`;
    }
    changed();
  };

  let dueAt = Infinity;
  /** A read that is already due sooner stands, so that constant change cannot put it off for ever. */
  const readSoon = (delay = SETTLE_MS) => {
    if (performance.now() + delay >= dueAt) return;
    dueAt = performance.now() + delay;
    clearTimeout(timer);
    timer = setTimeout(() => {
      dueAt = Infinity;
      reading = reading.then(readOthers);
    }, delay);
  };

  document.addEventListener("webmcp:state", changed);
  return {
    /** @param {EventTarget} api */
    follow_(api) {
      api.addEventListener("toolchange", () => readSoon());
      readSoon(0);
    },
    list_() {
      readOurs();
      return [...tools.values()];
    },
    /** Errors that belong to no one tool. */
    problems_: () =>
      [
        listError,
        ...[...runtime.mounts_.values()].map(
          ({ element_, error_ }) => error_ && `Mount “${element_.getAttribute("toolset") ?? ""}”: ${error_}`,
        ),
      ].flatMap((problem) => problem || []),
  };
};
