import Quill from "quill";

/**
 * @param {HTMLElement} container
 * @param {import("../composer.js").EditorEvents} events
 * @param {Record<string, string>} attributes
 * @returns {import("../composer.js").Editor}
 */
export function quill(container, { onChange, onEnter }, attributes) {
  const bindings = { send: { key: "Enter", shiftKey: false, handler: () => void onEnter() } };
  const editor = new Quill(container, { formats: [], modules: { toolbar: false, keyboard: { bindings } } });
  for (const [name, value] of Object.entries(attributes)) editor.root.setAttribute(name, value);
  editor.on("text-change", onChange);
  return {
    // A Quill document always ends with a newline of its own.
    read: () => editor.getText().slice(0, -1),
    write: (text) => editor.setText(text),
    disable: () => editor.disable(),
  };
}
