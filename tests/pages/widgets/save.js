/**
 * Makes the Save button report a value in the title. `read` must ask the library and not the DOM,
 * so that input which only looks as if it arrived fails the test.
 *
 * @param {() => string} read
 */
export function reportOnSave(read) {
  document.getElementById("save").addEventListener("click", () => {
    document.title = `done: ${read().trim()}`;
  });
}
