/** Types shared by the runtime's modules. Members that end in `_` are renamed in the built files. */

interface ToolDescriptor {
  name: string;
  title?: string;
  description: string;
  inputSchema: { properties?: Record<string, any>; required?: string[] };
  annotations?: { readOnlyHint?: boolean; untrustedContentHint?: boolean; consequentialHint?: boolean };
  exposedTo?: string[];
  /** The server's name for the tool, where the name that agents see is computed. */
  key?: string;
  /** The selector of each parameter that is read from the page. */
  page?: Record<string, string>;
  /** It takes a context, so it may report progress. */
  progress?: true;
  /** Why the server withholds it. */
  error?: string;
}

/** The server's word on one mount. With no `tools`, those of the attribute stand. */
interface Answer {
  tools?: string;
  rev?: string;
  token?: string;
  whileHidden?: boolean;
  error?: string;
}

interface Mount {
  element_: HTMLElement;
  /** The parsed `tools` attribute with each descriptor's JSON; unset when it must be read again. */
  list_?: [ToolDescriptor, string][] | 0;
  error_?: string;
  answer_: Answer;
  /** Set by the server for a hand-written tag, which has no `while-hidden` attribute. */
  whileHidden_?: boolean | 0;
  /** The token in use, and the attributes that it belongs to. */
  token_?: string | null;
  identity_?: string;
  /** When the page took up those attributes. Answers to earlier questions are about something else. */
  adoptedAt_: number;
  /** When the server began, and the page received, the list now shown. */
  listedAt_: number;
  receivedAt_: number;
}

/** One name on the page. It outlives any one registration. */
interface Entry {
  state_: import("../pywebmcp").ToolState;
  descriptor_: ToolDescriptor;
  /** The mounts that offer it now. */
  mounts_: Mount[];
  /** The descriptor that is wanted, and the one that the browser was given, as JSON. */
  wanted_?: string | 0;
  given_?: string | 0;
  problem_?: string | 0;
  controller_?: AbortController;
  registering_?: Promise<unknown>;
  running_?: number;
  /** Its registration must change once its running calls have ended. */
  waiting_?: boolean;
}

/** What the first script hands to the modules that it loads later. */
interface Runtime {
  mounts_: Map<Element, Mount>;
  entries_: Map<string, Entry>;
  options_: import("../pywebmcp").Options;
  address_: string; // Ends in a slash.
  /** Set by a live host, to carry requests over its own connection. */
  fetch_?: typeof fetch;
  /** The framework's CSRF token, once the server has given one. */
  csrf_?: string;
  reconcile_(): void;
  announce_(): void;
  isOffered_(mount: Mount): boolean;
  load_(name: string): Promise<any>;
}

interface Message {
  /** Only a write has one. */
  id?: string;
  watch?: string;
  tries?: number;
  [member: string]: unknown;
}

interface Reply {
  webmcp?: 1;
  result?: any;
  code?: string;
  effects?: any[];
  changed?: boolean;
  lists?: (Answer | null)[];
  at?: number;
  next?: string;
  approval?: import("../pywebmcp").ApprovalRequest & { id: string };
  csrf?: string;
  progress?: Record<string, import("../pywebmcp").Progress> | null;
}

interface Document {
  modelContext?: EventTarget & {
    registerTool(tool: object, options?: { signal?: AbortSignal; exposedTo?: string[] }): Promise<void>;
    getTools?(options?: object): Promise<any[]>;
    executeTool?(tool: object, input?: object | string, options?: { signal?: AbortSignal }): Promise<any>;
  };
}

interface Window {
  htmx?: { process(element: Element): void };
  trustedTypes?: { createPolicy(name: string, rules: { createHTML(html: string): string }): any };
}

/** What a live host's Python side says of one mount. */
interface Snapshot {
  token: string;
  toolset: string;
  bound: string;
  whileHidden: boolean;
  tools: string;
  rev: string;
  /** Rises with each change. */
  version: number;
}

interface LiveSettings {
  session: string;
  debug?: boolean;
  inspector?: boolean | string;
  originTrial?: string[];
  mostBytes: number;
}

/** A live host's connection for one session. Every message is JSON text. */
interface LiveLink {
  /** Hand over a message from Python. */
  receive(text: string): void;
  /** An element for a mount, to be put where its tools belong and removed with them. */
  mount(snapshot: Snapshot): HTMLElement;
  update(element: Element, snapshot: Snapshot): void;
  /** The calls that have had no result, for a connection that may lose messages. Python ignores repeats. */
  unanswered(): string[];
  /** The connection was lost but may come back: settles the pending calls. */
  interrupt(): void;
  /** It will not come back: also withdraws the tools. */
  close(): void;
  /** What to do for each `op` from Python, and the way to send one to it. */
  handlers: Record<string, (message: any) => unknown>;
  tell(message: object): void;
}

declare var pywebmcpLive: { connect(settings: LiveSettings, send: (text: string) => void): LiveLink };
