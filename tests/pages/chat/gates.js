// The pages that stand between the user and the chat, and that only the user should get past.

import { t } from "./labels.js";
import { build } from "./markup.js";
import { post } from "./session.js";

export function showCaptcha() {
  document.title = t("Just a moment...");
  const { nodes, box } = build(`<div><h1>${location.host}</h1><form id="challenge-form">
    <label><input type="checkbox" data-part="box"> ${t("Verify you are human")}</label></form></div>`);
  box.addEventListener("change", () => post("/api/verify").then(() => location.reload()));
  document.body.replaceChildren(nodes);
}

/** @param {import("./engine.js").Site} site */
export function showSignIn(site) {
  const here = location.pathname;
  if (site.signInPath && here !== site.signInPath) return location.replace(`${site.signInPath}?returnTo=${here}`);
  const { nodes, submit } = build(`<main><form><h1>${site.title}</h1>
    <label>${t("Email")} <input type="email" name="email" autocomplete="email"></label>
    <button type="button" data-part="submit">${t("Sign in")}</button></form></main>`);
  submit.addEventListener("click", () => signIn(site));
  document.body.replaceChildren(nodes);
}

/** @param {import("./engine.js").Site} site */
export async function signIn(site) {
  await post("/api/sign-in");
  const returnTo = new URLSearchParams(location.search).get("returnTo");
  location.pathname === site.signInPath ? location.replace(returnTo ?? site.home) : location.reload();
}
