import { createApp, ref } from "vue";
import { ProductCard } from "./ProductCard";

const names: Record<number, string> = { 1: "Kettle", 2: "Teapot" };
const id = ref(1);

function choose(event: Event) {
  id.value = Number((event.target as HTMLSelectElement).value);
}

createApp(() => (
  <div>
    <label for="product">Product</label>
    <select id="product" value={id.value} onChange={choose}>
      <option value={0}>None</option>
      {Object.entries(names).map(([value, name]) => (
        <option key={value} value={value}>
          {name}
        </option>
      ))}
    </select>
    {id.value > 0 && <ProductCard id={id.value} name={names[id.value]} />}
  </div>
)).mount("#app");
