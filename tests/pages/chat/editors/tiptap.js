import { Editor, Extension } from "@tiptap/core";
import { Document } from "@tiptap/extension-document";
import { HardBreak } from "@tiptap/extension-hard-break";
import { Paragraph } from "@tiptap/extension-paragraph";
import { Text } from "@tiptap/extension-text";

const paragraph = (text) => ({ type: "paragraph", content: text ? [{ type: "text", text }] : [] });

/**
 * Pasting is left as Tiptap has it, which drops the blank lines of plain text.
 * @param {HTMLElement} element
 * @param {import("../composer.js").EditorEvents} events
 * @param {Record<string, string>} attributes
 * @returns {import("../composer.js").Editor}
 */
export function tiptap(element, { onChange, onEnter }, attributes) {
  const send = () => {
    onEnter();
    return true;
  };
  const sendOnEnter = Extension.create({ name: "sendOnEnter", addKeyboardShortcuts: () => ({ Enter: send }) });
  const editor = new Editor({
    element,
    extensions: [Document, Paragraph, Text, HardBreak, sendOnEnter],
    editorProps: { attributes },
    injectCSS: false,
    onUpdate: onChange,
  });
  return {
    read: () => editor.getText({ blockSeparator: "\n" }),
    write: (text) => editor.commands.setContent({ type: "doc", content: text.split("\n").map(paragraph) }),
    disable: () => editor.setEditable(false),
  };
}
