/** `<webmcp-tools>` in React's JSX. Apart from pywebmcp.d.ts, which must work where React is not installed. */

import type { DetailedHTMLProps, HTMLAttributes } from "react";
import type { ToolsAttributes } from "./pywebmcp.js";

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "webmcp-tools": DetailedHTMLProps<HTMLAttributes<HTMLElement>, HTMLElement> & ToolsAttributes;
    }
  }
}
