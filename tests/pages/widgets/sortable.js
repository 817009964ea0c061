import Sortable from "sortablejs";
import { reportOnSave } from "./save.js";

const sortable = Sortable.create(document.getElementById("list"), { animation: 150 });

reportOnSave(() => sortable.toArray().join(", "));
