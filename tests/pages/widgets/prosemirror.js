import { baseKeymap } from "prosemirror-commands";
import { history, redo, undo } from "prosemirror-history";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";
import { reportOnSave } from "./save.js";

const view = new EditorView(document.getElementById("editor"), {
  state: EditorState.create({
    doc: schema.node("doc", null, schema.node("paragraph", null, schema.text("Old draft"))),
    plugins: [history(), keymap({ "Mod-z": undo, "Mod-y": redo }), keymap(baseKeymap)],
  }),
  attributes: { role: "textbox", "aria-multiline": "true", "aria-label": "Message" },
});

reportOnSave(() => view.state.doc.textBetween(0, view.state.doc.content.size, "\n"));
