/** One session's connection: carries the runtime's requests as messages, and keeps that session's mounts. */

import { failure } from "../server.js";
import { serveRegistered } from "./registered.js";

/** @type {Map<string, {call(message: any, signal?: AbortSignal | null): Promise<string>, progress(seen: any, signal?: AbortSignal | null): Promise<string>}>} */
const sessions = new Map();

const sessionOf = (/** @type {unknown} */ token) => /^live:(\w+):/.exec(`${token}`)?.[1];
const asReply = (/** @type {object} */ members) => JSON.stringify({ webmcp: 1, ...members });

/** A real `Response` would take the text through a stream, which costs more than all the rest of a call. */
const asResponse = (/** @type {string} */ text) => /** @type {Response} */ ({ json: async () => JSON.parse(text) });

/** Stands in for `fetch`. Mounts that a request host rendered on the same page still go to their server. @type {typeof fetch} */
const carry = async (address, options = {}) => {
  const message = JSON.parse(`${options.body}`);
  /** @type {{token?: string}[]} */
  const named = message.mounts ?? [];
  const theirs = named.filter((mount) => !sessionOf(mount.token));
  const id = sessionOf(message.token);
  if (id) {
    const session = sessions.get(id);
    if (!session)
      return asResponse(asReply(failure("stale", "The connection has closed, so nothing was run. Reload the page.")));
    const { mounts: _, ...rest } = message;
    return asResponse(
      await (message.seen ? session.progress(message.seen, options.signal) : session.call(rest, options.signal)),
    );
  }
  // A session sends its lists unasked.
  if (!message.token && !theirs.length) return asResponse(asReply({ lists: named.map(() => null) }));
  if (theirs.length === named.length) return fetch(address, options);
  const response = await fetch(address, { ...options, body: JSON.stringify({ ...message, mounts: theirs }) });
  const reply = await response
    .clone()
    .json()
    .catch(() => null);
  if (!reply?.lists) return response;
  return asResponse(
    asReply({ ...reply, lists: named.map((mount) => (sessionOf(mount.token) ? null : reply.lists.shift())) }),
  );
};

/** @param {Runtime} runtime @param {LiveSettings} settings @param {(text: string) => void} send @returns {LiveLink} */
export const connect = (runtime, { session, mostBytes }, send) => {
  runtime.fetch_ = carry;
  const prefix = `${Math.random()}`.slice(2); // A notebook's session may have several pages.
  let count = 0;
  /** @type {Map<string, {text: string, answer(reply: string): void, lose(): void}>} */
  const pending = new Map();
  /** @type {Record<string, unknown>} */
  const progress = {};
  const news = new EventTarget();
  /** @type {Map<string, Snapshot>} Lists that came before their elements. */
  const early = new Map();
  const tell = (/** @type {object} */ message) => send(JSON.stringify(message));
  const own = () =>
    [...runtime.mounts_.keys()].filter((element) => sessionOf(element.getAttribute("token")) === session);

  /** @param {Element} element @param {Snapshot} snapshot */
  const update = (element, snapshot) => {
    const newer = early.get(snapshot.token);
    early.delete(snapshot.token);
    const { token, toolset, bound, whileHidden, tools, rev, version } =
      newer && newer.version > snapshot.version ? newer : snapshot;
    // The framework's own redraw may bring an older list than one that has been sent directly.
    if (element.getAttribute("token") === token && version < Number(element.getAttribute("version"))) return;
    for (const [name, value] of Object.entries({ token, toolset, bound, tools, rev, version })) {
      if (element.getAttribute(name) !== `${value}`) element.setAttribute(name, `${value}`);
    }
    element.toggleAttribute("while-hidden", whileHidden);
  };

  let reported = "";
  const reportStatus = () => {
    const mounts = own().map((element) => [
      element.getAttribute("token"),
      Object.fromEntries(
        (pywebmcp.state(element)?.tools ?? []).map((tool) => [tool.name, [tool.isRegistered, tool.registrationError]]),
      ),
    ]);
    const text = JSON.stringify({ op: "status", supported: pywebmcp.isSupported, mounts: Object.fromEntries(mounts) });
    if (text !== reported) send((reported = text));
  };
  /** @type {any} */
  let timer;
  const reportSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(reportStatus, 20);
  };
  document.addEventListener("webmcp:state", reportSoon);
  reportSoon();

  sessions.set(session, {
    call: (message, signal) =>
      new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        const body = JSON.stringify({ ...message, origin: location.origin });
        const n = `${prefix}-${++count}`;
        const text = JSON.stringify({ op: "call", n, body });
        // Some frameworks drop a long message without a word, and the call would hang.
        if (text.length * 3 > mostBytes && new TextEncoder().encode(text).length > mostBytes) {
          resolve(
            asReply(failure("too_large", `The call is over the limit of ${mostBytes} bytes. Send less at a time.`)),
          );
          return;
        }
        const end = () => {
          delete progress[message.watch];
          return pending.delete(n);
        };
        pending.set(n, {
          text,
          answer: (reply) => end() && resolve(reply),
          lose: () => end() && reject(new Error("Lost.")),
        });
        signal?.addEventListener("abort", () => {
          if (!end()) return;
          reject(signal.reason);
          tell({ op: "cancel", n });
        });
        try {
          send(text);
        } catch {
          link.close();
        }
      }),
    progress: (seen, signal) =>
      new Promise((resolve, reject) => {
        const look = () => {
          const changed = Object.keys(seen).filter(
            (watch) => progress[watch] && JSON.stringify(progress[watch]) !== JSON.stringify(seen[watch]),
          );
          if (changed.length)
            resolve(asReply({ progress: Object.fromEntries(changed.map((watch) => [watch, progress[watch]])) }));
          else news.addEventListener("progress", look, { once: true, signal: signal ?? undefined });
        };
        signal?.addEventListener("abort", reject);
        look();
      }),
  });

  /** @type {LiveLink} */
  const link = {
    handlers: {
      tools({ mounts, gone = [] }) {
        const elements = own();
        for (const snapshot of mounts) {
          const shown = elements.filter((element) => element.getAttribute("token") === snapshot.token);
          if (!shown.length) early.set(snapshot.token, snapshot);
          for (const element of shown) update(element, snapshot);
        }
        if (early.size > 256) early.delete([...early.keys()][0]);
        for (const element of elements) if (gone.includes(element.getAttribute("token"))) element.remove();
      },
      async result({ n, reply }) {
        // The lists that came just before this must be with the browser before the agent has its result.
        if (pending.has(n)) await (await runtime.load_("calls")).lists_.settled_();
        pending.get(n)?.answer(reply);
      },
      progress({ watch, progress: update }) {
        if (pending.size) progress[watch] = update;
        news.dispatchEvent(new Event("progress"));
      },
      async effects({ token, effects }) {
        (await runtime.load_("effects"))(
          effects,
          own().find((element) => element.getAttribute("token") === token) ?? document.body,
        );
      },
    },
    tell,
    receive(text) {
      const message = JSON.parse(text);
      link.handlers[message.op]?.(message);
    },
    mount(snapshot) {
      const element = document.createElement("webmcp-tools");
      update(element, snapshot);
      return element;
    },
    update,
    unanswered: () => [...pending.values()].map(({ text }) => text),
    interrupt() {
      for (const call of [...pending.values()]) call.lose();
      reported = "";
    },
    close() {
      sessions.delete(session);
      clearTimeout(timer);
      document.removeEventListener("webmcp:state", reportSoon);
      link.interrupt();
      stopServing();
      for (const element of own()) element.remove();
    },
  };
  const stopServing = serveRegistered(link);
  return link;
};
