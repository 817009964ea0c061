/**
 * A controlled field: its state follows `input` events, and not its `value`.
 * @param {HTMLTextAreaElement} field
 * @param {import("../composer.js").EditorEvents} events
 * @returns {import("../composer.js").Editor}
 */
export function textarea(field, { onChange, onEnter }) {
  let state = "";
  field.addEventListener("input", () => {
    state = field.value;
    onChange();
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    onEnter();
  });
  return {
    read: () => state,
    write: (text) => (field.value = state = text),
    disable: () => (field.disabled = true),
  };
}
