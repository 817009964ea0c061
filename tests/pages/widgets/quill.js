import Quill from "quill";
import "quill/dist/quill.snow.css";
import { reportOnSave } from "./save.js";

const quill = new Quill("#editor", { theme: "snow" });
// Quill gives its editable element no role, so this page covers a bare `contenteditable`.
quill.root.setAttribute("aria-label", "Message");

reportOnSave(() => quill.getText());
