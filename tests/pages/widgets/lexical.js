import { createEmptyHistoryState, registerHistory } from "@lexical/history";
import { HeadingNode, QuoteNode, registerRichText } from "@lexical/rich-text";
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from "lexical";
import { reportOnSave } from "./save.js";

const editor = createEditor({ namespace: "message", nodes: [HeadingNode, QuoteNode], onError: reportError });
editor.setRootElement(document.getElementById("editor"));
registerRichText(editor);
registerHistory(editor, createEmptyHistoryState(), 300);
editor.update(() => {
  $getRoot().append($createParagraphNode().append($createTextNode("Old draft")));
});

reportOnSave(() => editor.read(() => $getRoot().getTextContent()));
