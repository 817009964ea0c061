import { tiptap } from "../editors/tiptap.js";
import { start } from "../engine.js";
import { t } from "../labels.js";
import { button, copyCode } from "../markup.js";

start({
  title: "Grok",
  home: "/",
  signInPath: "/sign-in",
  composer: `<form><div data-part="field"></div>
    ${button("Attach files")}${button("Stop reading aloud")}<span data-part="button"></span></form>`,
  editor: ({ field }, events) => tiptap(field, events, { role: "textbox", "aria-label": t("Ask Grok anything") }),
  send: (ready) => button("Submit", `data-testid="chat-submit" ${ready ? "" : "disabled"}`),
  stop: button("Stop model response", 'data-testid="chat-stop"'),
  prompt: () => `<div><div class="message-bubble" data-testid="user-message" data-part="body"></div></div>`,
  answer: () => `<div><div class="message-bubble" data-testid="assistant-message">
    <div class="response-content-markdown" data-part="body"></div></div><div data-part="footer"></div></div>`,
  footer: `<div class="action-buttons">${button("Retry")}${button("Copy")}</div>`,
  code: (language, code) =>
    `<div data-testid="code-block"><div><span class="font-mono">${language}</span></div><div>${copyCode()}</div>` +
    `<div><pre><code>${code}</code></pre></div></div>`,
  citation: ({ url, host }) => `<a class="citation" href="${url}" target="_blank">${host}</a>`,
});
