declare module "*.css" {
  const text: string;
  export default text;
}

/** A tool as the inspector shows it, whoever registered it. One object stands for it while the page lives. */
interface InspectedTool {
  descriptor_: Omit<ToolDescriptor, "inputSchema"> & { inputSchema?: any };
  source_: "python" | "script" | "form" | "frame";
  /** "offered" is one of ours that the browser has not accepted, or has no API to accept. */
  status_: "registered" | "offered" | "error" | "withdrawn";
  registrations_: number;
  isRunning_?: boolean;
  error_?: string | null;
  /** What `getTools` gave, which `executeTool` wants back. Ours have none. */
  handle_?: any;
}

interface LoggedCall {
  name_: string;
  at_: Date;
  /** "ok", a failure's code, or "activated" where the browser tells nothing but the name. */
  outcome_: string;
  args_?: string;
  text_?: string;
  /** The length of the whole result, of which `text_` may be only the start. */
  size_?: number;
  ms_?: number;
}
