import { createElement, createRef } from "react";
import { createRoot } from "react-dom/client";
import Select from "react-select";
import { reportOnSave } from "./save.js";

const options = [
  "Almond", "Apricot", "Banana", "Blackberry", "Blueberry", "Butterscotch", "Caramel", "Cherry",
  "Chocolate", "Cinnamon", "Coconut", "Coffee", "Fig", "Ginger", "Hazelnut", "Honey", "Lemon", "Lime",
  "Liquorice", "Mango", "Maple", "Melon", "Mint", "Orange", "Peach", "Pecan", "Pineapple", "Pistachio",
  "Strawberry", "Vanilla",
].map((flavour) => ({ value: flavour, label: flavour }));

const select = createRef();
createRoot(document.getElementById("picker")).render(
  createElement(Select, { inputId: "flavour", options, ref: select }),
);

reportOnSave(() => select.current.getValue()[0]?.value ?? "");
