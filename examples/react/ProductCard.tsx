import { useEffect, useState } from "react";
import type { ToolResult, ToolState } from "../../src/pywebmcp/pywebmcp";

function useToolState(name: string) {
  const [state, setState] = useState<ToolState>();
  useEffect(() => {
    const update = () => setState(pywebmcp.state(name));
    update();
    document.addEventListener("webmcp:state", update);
    return () => document.removeEventListener("webmcp:state", update);
  }, [name]);
  return state;
}

export function ProductCard({ id, name }: { id: number; name: string }) {
  const tool = useToolState("add_to_cart");
  return (
    <section>
      <webmcp-tools toolset="product" bound={JSON.stringify({ product_id: id })} />
      <h2>{name}</h2>
      <button type="button" disabled={tool?.isExecuting} onClick={() => pywebmcp.execute("add_to_cart")}>
        Add to cart
      </button>
      <dl>
        <dt>Tool</dt>
        <dd>{tool?.isRegistered ? "Offered to the agent" : "Not offered"}</dd>
        <dt>Calls</dt>
        <dd>{tool?.executionCount ?? 0}</dd>
        <dt>Last call</dt>
        <dd>{tool?.error ?? (tool?.lastResult as ToolResult | undefined)?.content[0].text ?? "None"}</dd>
      </dl>
    </section>
  );
}
