/** Loaded when a call first needs approval: asks the person, and sends the call again with their answer. */

import { failure, post } from "./server.js";

/** @typedef {import("../pywebmcp").ApprovalRequest} ApprovalRequest */

const STYLE = `
  :host { all: initial; color-scheme: light dark; }
  dialog { --paper: light-dark(#fff, #24262d); box-sizing: border-box; width: min(480px, 100vw - 24px); max-width: none;
    max-height: calc(100dvh - 24px); padding: min(24px, 5vw); border: 1px solid #8886; border-radius: 14px;
    font: 15px/1.45 system-ui, sans-serif; color: CanvasText; background: var(--paper);
    box-shadow: 0 16px 48px #0005; overflow-wrap: anywhere; }
  dialog[open] { display: flex; flex-direction: column; }
  dialog::backdrop { background: #0007; }
  small { opacity: .75; font-size: 13px; }
  /* Where scrollbars are hidden, only this shade says that there is more to read. */
  h2, dl { overflow: auto; background: linear-gradient(var(--paper) 0 0) bottom / 100% 16px no-repeat local,
    linear-gradient(#8880, #8889) bottom / 100% 16px no-repeat var(--paper); }
  h2 { flex: none; margin: 4px 0 16px; font-size: 17px; line-height: 1.35; white-space: pre-line; max-height: 30vh; }
  dl { --paper: light-dark(#f4f4f6, #191a1f); display: grid; grid-template-columns: fit-content(35%) 1fr; gap: 6px 16px;
    margin: 0 0 20px; padding: 12px 14px; min-height: 1.45em; max-height: 40vh; border-radius: 8px; font-size: 14px; }
  dl:empty { display: none; }
  dt { opacity: .75; }
  dd { margin: 0; white-space: pre-wrap; unicode-bidi: isolate; }
  @media (width < 480px) { dl { display: block; } dd + dt { margin-top: 8px; } }
  div { display: flex; justify-content: end; gap: 10px; }
  button { padding: 9px 18px; border: 1px solid #8888; border-radius: 8px; font: inherit; font-weight: 600;
    color: inherit; background: none; cursor: pointer; }
  button:last-child { border-color: transparent; color: #fff; background: #4f46e5; }
  button:focus-visible { outline: 2px solid light-dark(#4f46e5, #a5b4fc); outline-offset: 2px; }`;

/** @param {string} tag @param {(Node | string)[]} children */
const make = (tag, ...children) => {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
};

/** @param {ApprovalRequest} request @param {{signal?: AbortSignal}} options @returns {Promise<boolean>} */
const showDialog = ({ title, text, arguments: rows }, { signal }) =>
  new Promise((answer) => {
    const host = make("webmcp-approval");
    const [decline, approve] = [make("button", "Decline"), make("button", "Approve")];
    const details = make("dl", ...rows.flatMap(([name, value]) => [make("dt", name), make("dd", value)]));
    const heading = make("h2", text);
    const dialog = /** @type {HTMLDialogElement} */ (
      make("dialog", make("small", `The agent asks to run ${title}`), heading, details, make("div", decline, approve))
    );
    Object.assign(heading, { id: "text" });
    Object.assign(details, { id: "details" });
    dialog.role = "alertdialog";
    dialog.setAttribute("aria-labelledby", "text");
    dialog.setAttribute("aria-describedby", "details");
    // A key that the person was already pressing must not approve.
    decline.autofocus = true;
    decline.onclick = () => dialog.close();
    approve.onclick = () => dialog.close("approved");
    const leave = new AbortController();
    dialog.onclose = () => {
      leave.abort();
      host.remove();
      answer(dialog.returnValue === "approved");
    };
    signal?.addEventListener("abort", () => dialog.close(), { signal: leave.signal });
    for (const event of ["pagehide", "popstate"])
      addEventListener(event, () => dialog.close(), { signal: leave.signal });

    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    const root = host.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(dialog);
    document.documentElement.append(host);
    dialog.showModal();
  });

/** @param {Runtime} runtime */
export default (runtime) => {
  /** @type {Promise<unknown>} One question at a time. */
  let queue = Promise.resolve();

  /**
   * @param {Reply} reply
   * @param {Message} message
   * @param {(message: Message) => Promise<Reply>} resend
   * @param {AbortSignal} [signal]
   */
  return async (reply, message, resend, signal) => {
    const ask = runtime.options_.confirm ?? showDialog;
    if (!ask || !reply.approval) return reply;
    const { id, ...request } = reply.approval;
    const mount = [...runtime.mounts_.values()].find((each) => each.token_ === message.token);
    const bound = mount?.element_.getAttribute("bound");
    const askNow = () => {
      const answered = ask(request, { signal });
      const detail = { ...request, tool: message.tool, isBuiltIn: ask === showDialog };
      document.dispatchEvent(new CustomEvent("webmcp:approval", { detail }));
      return answered;
    };
    const asking = queue.then(() => !signal?.aborted && askNow()).catch(console.error);
    queue = asking;
    const cancelled = new Promise((stop) => signal?.addEventListener("abort", stop));
    const approved = (await Promise.race([asking, cancelled])) === true;
    const answer = { ...message, approval: id, declined: !approved };
    // The part of the page that the call came from has been left, as by a Turbo visit.
    const toolset = mount?.element_.getAttribute("toolset");
    const isLeft =
      mount &&
      ![...runtime.mounts_.keys()].some(
        (each) => each.getAttribute("toolset") === toolset && each.getAttribute("bound") === bound,
      );
    if (!signal?.aborted && !isLeft) return resend(answer);
    if (message.token) post(runtime, "call", { ...answer, declined: true }); // Frees its place on the server.
    return signal?.aborted
      ? failure("cancelled", "Cancelled. Nothing was run.")
      : failure("stale", "The page changed while waiting for approval, so nothing was run. List the tools again.");
  };
};
