/**
 * Loaded where the site pushes: refreshes the lists when the server says that they may have changed.
 *
 * A browser opens only six connections to a server, so one tab holds the stream for all of a caller's tabs.
 */

const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 15_000;
/** The server keeps notices for longer than this. After a longer gap, everything is refreshed. */
const CURSOR_LASTS_MS = 120_000;

/** The caller and the tenant that a token was made for. @param {string} token */
const ownerOf = (token) => JSON.parse(atob(token.split(".")[0].replaceAll("-", "+").replaceAll("_", "/"))).slice(2, 4);

/** @param {number} ms @param {AbortSignal} signal */
const pause = (ms, signal) =>
  new Promise((resume) => AbortSignal.any([signal, AbortSignal.timeout(ms)]).addEventListener("abort", resume));

/** Each server-sent event's fields. @param {ReadableStream<Uint8Array<ArrayBuffer>>} body */
async function* eventsIn(body) {
  let rest = "";
  for await (const text of /** @type {any} */ (body.pipeThrough(new TextDecoderStream()))) {
    const events = (rest + text).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events)
      yield Object.fromEntries(event.split("\n").map((/** @type {string} */ line) => line.split(/: (.*)/)));
  }
}

/** @param {Runtime} runtime */
export default async (runtime) => {
  const { lists_: lists } = await runtime.load_("calls");
  const currentToken = () =>
    [...runtime.mounts_.values()].findLast((mount) => mount.token_ && mount.answer_.rev !== "refused")?.token_;

  /** @param {string[]} toolsets */
  const refresh = (toolsets) => {
    const all = [...runtime.mounts_.values()];
    lists.refresh_(
      all.filter((mount) => toolsets.includes("*") || toolsets.includes(mount.element_.getAttribute("toolset") ?? "")),
    );
  };

  /** Hold the stream until this tab stops or its mounts are refused. @param {BroadcastChannel} tabs @param {AbortSignal} stopped @param {unknown} tenant */
  const lead = async (tabs, stopped, tenant) => {
    const tenants = new Set([tenant]);
    let [after, heardAt, failures] = ["", 0, 0];
    let connection = new AbortController();
    // A tab in a tenant that the stream may not cover yet.
    tabs.addEventListener("message", ({ data }) => {
      if (!("tenant" in data) || tenants.has(data.tenant)) return;
      tenants.add(data.tenant);
      connection.abort();
    });
    while (!stopped.aborted) {
      let wait = 0;
      connection = new AbortController();
      try {
        const { headers: extra, credentials } = runtime.options_;
        const headers = new Headers(typeof extra === "function" ? await extra() : extra);
        headers.set("content-type", "application/json");
        const body = JSON.stringify({
          token: currentToken(),
          after: Date.now() - heardAt < CURSOR_LASTS_MS ? after : "",
        });
        const signal = AbortSignal.any([stopped, connection.signal]);
        const response = await fetch(`${runtime.address_}events`, {
          method: "POST",
          headers,
          body,
          credentials,
          signal,
        });
        if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) {
          if (response.status < 500) return; // Another tab may have a token that still works.
          throw response;
        }
        for await (const { id, data, retry = 0 } of eventsIn(response.body)) {
          [after, heardAt, failures, wait] = [id, Date.now(), 0, +retry];
          const toolsets = JSON.parse(data);
          if (!toolsets.length) continue;
          tabs.postMessage({ toolsets });
          refresh(toolsets);
        }
      } catch {
        after = "";
        wait = connection.signal.aborted
          ? 0
          : Math.min(RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
      }
      if (wait && !stopped.aborted) await pause(wait, stopped);
    }
  };

  /** @type {AbortController | undefined} */
  let membership;
  let joinedAs = "";
  const leave = () => {
    membership?.abort();
    joinedAs = "";
  };
  const join = () => {
    const token = currentToken();
    const [caller, tenant] = token ? ownerOf(token) : [];
    if (!token || JSON.stringify([caller, tenant]) === joinedAs) return;
    leave();
    joinedAs = JSON.stringify([caller, tenant]);
    const { signal } = (membership = new AbortController());
    const name = `pywebmcp ${runtime.address_} ${caller}`;
    const tabs = new BroadcastChannel(name);
    signal.onabort = () => tabs.close();
    tabs.onmessage = ({ data }) => data.toolsets && refresh(data.toolsets);
    tabs.postMessage({ tenant });
    navigator.locks?.request(name, { signal }, () => lead(tabs, signal, tenant)).catch(() => {});
    refresh(["*"]); // For whatever changed between rendering and listening.
  };

  document.addEventListener("webmcp:state", join);
  // A page that holds a lock or a channel cannot enter the back/forward cache.
  addEventListener("pagehide", leave);
  addEventListener("pageshow", join);
  join();
};
