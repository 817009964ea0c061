import { registerRichText } from "@lexical/rich-text";
import {
  $createParagraphNode,
  $createTextNode,
  $getRoot,
  COMMAND_PRIORITY_HIGH,
  KEY_ENTER_COMMAND,
  createEditor,
} from "lexical";

/**
 * @param {HTMLElement} root
 * @param {import("../composer.js").EditorEvents} events
 * @returns {import("../composer.js").Editor}
 */
export function lexical(root, { onChange, onEnter }) {
  const editor = createEditor({ namespace: "composer", onError: reportError });
  root.contentEditable = "true";
  editor.setRootElement(root);
  registerRichText(editor);
  editor.registerUpdateListener(onChange);
  const send = (event) => {
    if (!onEnter || !event || event.shiftKey) return false;
    event.preventDefault();
    // A command runs inside an update, where the editor can be neither read nor cleared at once.
    queueMicrotask(onEnter);
    return true;
  };
  editor.registerCommand(KEY_ENTER_COMMAND, send, COMMAND_PRIORITY_HIGH);

  const $paragraph = (line) => $createParagraphNode().append(...(line ? [$createTextNode(line)] : []));
  const $lines = () => $getRoot().getChildren().map((paragraph) => paragraph.getTextContent());
  const $replace = (text) => $getRoot().clear().append(...text.split("\n").map($paragraph));
  return {
    read: () => editor.read($lines).join("\n"),
    write: (text) => editor.update(() => void $replace(text), { discrete: true }),
    disable() {
      editor.setEditable(false);
      root.contentEditable = "false";
    },
  };
}
