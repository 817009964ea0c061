import { proseMirror } from "../editors/prosemirror.js";
import { textarea } from "../editors/textarea.js";
import { start } from "../engine.js";
import { t } from "../labels.js";
import { button, copyCode, named } from "../markup.js";
import { has } from "../session.js";

const guest = has("signed-out");
const field = guest ? `<textarea name="prompt" data-part="field"></textarea>` : `<div data-part="field"></div>`;
const attributes = { id: named("prompt-textarea"), role: "textbox", "aria-label": t("Ask ChatGPT") };

start({
  title: "ChatGPT",
  home: "/",
  guestHeader: `<button type="button" data-testid="login-button" data-part="signIn">${t("Log in")}</button>`,
  composer: `<form>${field}${button("Attach files")}${button("Stop dictation")}<span data-part="button"></span></form>`,
  editor: ({ field }, events) => (guest ? textarea(field, events) : proseMirror(field, events, attributes)),
  send: (ready) => (ready ? button("Send prompt", 'data-testid="send-button"') : ""),
  stop: button("Stop streaming", 'data-testid="stop-button"'),
  prompt: (turn) => `<article data-testid="conversation-turn-${turn}"><h5>${t("You said:")}</h5>
    <div data-chatgpt-search-unit-key="turn-${turn}:user" data-message-author-role="user">
    <div class="whitespace-pre-wrap" data-part="body"></div></div>
    ${button("Copy", 'data-testid="copy-turn-action-button"')}</article>`,
  answer: (turn) => `<article data-testid="conversation-turn-${turn}"><h6>${t("ChatGPT said:")}</h6>
    <div data-chatgpt-search-unit-key="turn-${turn}:assistant" data-message-author-role="assistant">
    <div class="markdown prose" data-part="body"></div></div><div data-part="footer"></div></article>`,
  footer: `<div>${button("Copy", 'data-testid="copy-turn-action-button"')}${button("Retry")}</div>`,
  code: (language, code) =>
    `<pre><div><div class="code-header">${language}</div><div class="sticky">${copyCode()}</div>` +
    `<div><code class="language-${language}">${code}</code></div></div></pre>`,
  citation: ({ url, host }) =>
    `<span data-testid="webpage-citation-pill"><a href="${url}" target="_blank"><span>${host}</span></a></span>`,
});
