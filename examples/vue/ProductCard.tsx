import { defineComponent, onMounted, onUnmounted, shallowRef } from "vue";
import type { ToolResult } from "../../src/pywebmcp/pywebmcp";

function useToolState(name: string) {
  const state = shallowRef(pywebmcp.state(name));
  const update = () => {
    state.value = pywebmcp.state(name);
  };
  onMounted(() => document.addEventListener("webmcp:state", update));
  onUnmounted(() => document.removeEventListener("webmcp:state", update));
  return state;
}

export const ProductCard = defineComponent({
  props: { id: { type: Number, required: true }, name: { type: String, required: true } },
  setup(props) {
    const tool = useToolState("add_to_cart");
    return () => (
      <section>
        <webmcp-tools toolset="product" bound={JSON.stringify({ product_id: props.id })} />
        <h2>{props.name}</h2>
        <button type="button" disabled={tool.value?.isExecuting} onClick={() => pywebmcp.execute("add_to_cart")}>
          Add to cart
        </button>
        <dl>
          <dt>Tool</dt>
          <dd>{tool.value?.isRegistered ? "Offered to the agent" : "Not offered"}</dd>
          <dt>Calls</dt>
          <dd>{tool.value?.executionCount ?? 0}</dd>
          <dt>Last call</dt>
          <dd>{tool.value?.error ?? (tool.value?.lastResult as ToolResult | undefined)?.content[0].text ?? "None"}</dd>
        </dl>
      </section>
    );
  },
});
