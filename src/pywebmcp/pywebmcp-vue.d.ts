/** `<webmcp-tools>` in Vue's JSX and templates. Apart from pywebmcp.d.ts, which must work where Vue is not installed. */

import type { DefineComponent, HTMLAttributes } from "vue";
import type { ToolsAttributes } from "./pywebmcp.js";

declare module "vue" {
  interface IntrinsicElementAttributes {
    "webmcp-tools": HTMLAttributes & ToolsAttributes;
  }
  interface GlobalComponents {
    "webmcp-tools": DefineComponent<ToolsAttributes>;
  }
}
