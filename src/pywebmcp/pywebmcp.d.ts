/** Types for page scripts: `window.pywebmcp`, its events, and the `<webmcp-tools>` tag. */

export interface ToolResult {
  content: { type: string; text?: string }[];
  isError?: boolean;
  structuredContent?: { code?: string; [key: string]: unknown };
}

export interface Progress {
  done: number | null;
  total: number | null;
  message: string | null;
}

export interface ToolState {
  name: string;
  isSupported: boolean;
  isRegistered: boolean;
  registrationError: string | null;
  /** How many times the browser has accepted it. */
  registrations: number;
  isExecuting: boolean;
  /** What a running call last reported. */
  progress?: Progress;
  /** The latest successful result. */
  lastResult: unknown;
  /** The text of the latest call's failure. */
  error: string | null;
  /** Successful calls since the last reset. */
  executionCount: number;
}

export interface MountState {
  isSupported: boolean;
  /** Every tool that it offers is registered. */
  isRegistered: boolean;
  /** Its own problem, or the first among its tools. */
  registrationError: string | null;
  tools: ToolState[];
}

/** The server's own account of a call that waits for approval. All of it is text, never HTML. */
export interface ApprovalRequest {
  title: string;
  text: string;
  arguments: [name: string, value: string][];
}

export interface Options {
  /** Your own approval dialog, where only `true` approves. With `false`, the agent gets `approval_required`. */
  confirm?: false | ((request: ApprovalRequest, options: { signal?: AbortSignal }) => boolean | Promise<boolean>);
  /** Headers for every request, such as a bearer token. */
  headers?: HeadersInit | (() => HeadersInit | Promise<HeadersInit>);
  /** Set to "include" to send cookies to a server on another origin. */
  credentials?: RequestCredentials;
}

export interface PyWebMCP {
  readonly isSupported: boolean;
  /** The state of each tool that the page offers, or would if the browser had the API. */
  tools(): ToolState[];
  state(name: string): ToolState | undefined;
  state(mount: Element): MountState | undefined;
  /** Call a tool as the agent would. A failure or a cancellation is a result, never a rejection. */
  execute(name: string, args?: object, options?: { signal?: AbortSignal }): Promise<any>;
  /** Clear what calls have left in one tool's state, or in all, without cancelling any. */
  reset(name?: string): Promise<void>;
  /** Ask the server for the current lists. `force` also registers unchanged tools again. */
  refresh(options?: { force?: boolean }): Promise<void>;
  configure(options: Options): void;
  /** Open the inspector. */
  inspect(): Promise<void>;
}

/** The attributes of a `<webmcp-tools>` tag that the page writes itself. */
export interface ToolsAttributes {
  /** The name of a toolset with `client_mount=True`. */
  toolset: string;
  /** Its bound values, as JSON text: `JSON.stringify({ product_id: 7 })`. */
  bound?: string;
  /** Offer the tools even while the tag is not rendered. Only its presence counts, so `false` is no value for it. */
  "while-hidden"?: "";
}

declare global {
  interface HTMLElementTagNameMap {
    "webmcp-tools": HTMLElement;
  }
  var pywebmcp: PyWebMCP;
  interface Window {
    pywebmcp: PyWebMCP;
  }
  interface DocumentEventMap {
    /** The state of a tool or a mount has changed. */
    "webmcp:state": Event;
    /** A write has succeeded. */
    "webmcp:changed": CustomEvent<{ toolset: string; tool: string }>;
    /** A call has ended. */
    "webmcp:result": CustomEvent<{ tool: string; args: unknown; result: unknown; code?: string; ms: number }>;
  }
}
