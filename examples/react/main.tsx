import { StrictMode, useState } from "react";
import { createRoot } from "react-dom/client";
import { ProductCard } from "./ProductCard";

const names: Record<number, string> = { 1: "Kettle", 2: "Teapot" };

function Shop() {
  const [id, setId] = useState(1);
  return (
    <>
      <label htmlFor="product">Product</label>
      <select id="product" value={id} onChange={(event) => setId(Number(event.target.value))}>
        <option value={0}>None</option>
        {Object.entries(names).map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
      {id > 0 && <ProductCard id={id} name={names[id]} />}
    </>
  );
}

createRoot(document.getElementById("app") as HTMLElement).render(
  <StrictMode>
    <Shop />
  </StrictMode>,
);
