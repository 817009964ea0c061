import { baseKeymap, splitBlock } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { Fragment, Schema, Slice } from "prosemirror-model";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";

const schema = new Schema({
  nodes: {
    doc: { content: "paragraph+" },
    paragraph: { content: "text*", parseDOM: [{ tag: "p", preserveWhitespace: true }], toDOM: () => ["p", 0] },
    text: {},
  },
});

const paragraphs = (text) =>
  text.split(/\r?\n/).map((line) => schema.node("paragraph", null, line ? schema.text(line) : []));

/**
 * @param {HTMLElement} parent
 * @param {import("../composer.js").EditorEvents} events
 * @param {Record<string, string>} attributes
 * @returns {import("../composer.js").Editor}
 */
export function proseMirror(parent, { onChange, onEnter }, attributes) {
  const send = () => {
    onEnter();
    return true;
  };
  const plugins = [keymap({ Enter: send, "Shift-Enter": splitBlock }), keymap(baseKeymap)];
  const view = new EditorView(parent, {
    state: EditorState.create({ schema, plugins }),
    attributes,
    // ProseMirror's own parser drops the blank lines of pasted text.
    clipboardTextParser: (text) => new Slice(Fragment.from(paragraphs(text)), 1, 1),
    dispatchTransaction(transaction) {
      view.updateState(view.state.apply(transaction));
      onChange();
    },
  });
  return {
    read: () => view.state.doc.textBetween(0, view.state.doc.content.size, "\n"),
    write: (text) => view.dispatch(view.state.tr.replaceWith(0, view.state.doc.content.size, paragraphs(text))),
    disable: () => view.setProps({ editable: () => false }),
  };
}
