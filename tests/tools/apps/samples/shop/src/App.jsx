import { useState } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Route, Routes, useParams } from "react-router";
import english from "./locales/en.json";

const t = (key) => key.split(".").reduce((found, part) => found[part], english);
const SIZES = ["Small", "Large"];

function List() {
  const [items, setItems] = useState([]);
  const [name, setName] = useState("");
  const [size, setSize] = useState(SIZES[0]);
  const [urgent, setUrgent] = useState(false);
  const add = (event) => {
    event.preventDefault();
    setItems([...items, `${name} (${size}${urgent ? ", urgent" : ""})`]);
    setName("");
  };
  const save = () => fetch("/save", { method: "POST", body: JSON.stringify(items) });
  const offer = items.length > 1 ? "Pay now" : "Look again";
  return (
    <main>
      <form onSubmit={add}>
        <label htmlFor="name">Item's name</label>
        <input id="name" value={name} onChange={(event) => setName(event.target.value)} />
        <label>
          Size
          <select value={size} onChange={(event) => setSize(event.target.value)}>
            {SIZES.map((each) => <option key={each}>{each}</option>)}
          </select>
        </label>
        <label>
          <input type="checkbox" checked={urgent} onChange={() => setUrgent(!urgent)} /> Urgent
        </label>
        <button>{t("list.add")}</button>
      </form>
      <ul>
        {items.map((item) => (
          <li key={item}>
            {item}
            <button className="drop" onClick={() => setItems(items.filter((each) => each !== item))}>Drop</button>
          </li>
        ))}
      </ul>
      <button onClick={save}>Save ({items.length})</button>
      <button data-testid="offer" onClick={() => fetch("/offer")}>{String(offer)}</button>
      <Link to="/help">Help</Link>
    </main>
  );
}

const Item = () => <h1>Item {useParams().id}</h1>;

createRoot(document.getElementById("root")).render(
  <BrowserRouter>
    <Routes>
      <Route index element={<List />} />
      <Route path="help" element={<h1>How it works</h1>} />
      <Route path="items">
        <Route path=":id" element={<Item />} />
      </Route>
    </Routes>
  </BrowserRouter>,
);
