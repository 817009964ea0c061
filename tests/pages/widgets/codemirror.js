import { EditorView, basicSetup } from "codemirror";
import { reportOnSave } from "./save.js";

const view = new EditorView({
  doc: "Old draft",
  extensions: [basicSetup, EditorView.contentAttributes.of({ "aria-label": "Message" })],
  parent: document.getElementById("editor"),
});

reportOnSave(() => view.state.doc.toString());
