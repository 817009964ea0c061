// `node playwright-routines.mjs TODOMVC_URL BOOKS_URL USER PASSWORD` does what the two routines of the `replay`
// benchmark do, as an ordinary Playwright script would, and prints `{ms}` for each. A time begins with going to the
// first page, as a replay's does. Logging in and filling the cache come before it.

import { withPage } from "./playwright-page.mjs";

const [todos, books, user, password] = process.argv.slice(2);
if (!password) {
  console.error("usage: node playwright-routines.mjs TODOMVC_URL BOOKS_URL USER PASSWORD");
  process.exit(2);
}

async function timed(work) {
  const start = performance.now();
  await work();
  console.log(JSON.stringify({ ms: performance.now() - start }));
}

await withPage(async (page) => {
  const addBook = page.locator(".object-tools").getByRole("link", { name: "Add book" });
  await page.goto(todos);
  await page.goto(books);
  await page.getByLabel("Username:").fill(user);
  await page.getByLabel("Password:").fill(password);
  await page.getByRole("button", { name: "Log in" }).click();
  await addBook.click();
  await page.waitForURL("**/add/");

  await timed(async () => {
    await page.goto(todos);
    const field = page.getByPlaceholder("What needs to be done?");
    for (const title of ["Rye bread", "Figs", "Oats"]) {
      await field.fill(title);
      await field.press("Enter");
    }
    await page.getByRole("listitem").filter({ hasText: "Figs" }).getByRole("checkbox").click();
    await page.getByRole("link", { name: "Active" }).click();
    await page.getByText("Figs").waitFor({ state: "hidden" });
  });

  await timed(async () => {
    await page.goto(books);
    await addBook.click();
    await page.getByLabel("Title:").fill("Tide Tables");
    await page.getByLabel("Author:").fill("Ana Brás");
    await page.getByLabel("Genre:").selectOption({ label: "Science" });
    await page.getByLabel("Price:").fill("8.75");
    await page.getByRole("button", { name: "Save", exact: true }).click();
    await page.getByText("was added successfully").waitFor();
  });
});
