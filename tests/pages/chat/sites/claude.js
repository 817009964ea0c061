import { proseMirror } from "../editors/prosemirror.js";
import { start } from "../engine.js";
import { t } from "../labels.js";
import { button, copyCode, named } from "../markup.js";

const attributes = {
  "data-testid": named("chat-input"),
  role: "textbox",
  "aria-label": t("Write your prompt to Claude"),
};

start({
  title: "Claude",
  home: "/new",
  signInPath: "/login",
  composer: `<fieldset><div data-part="field"></div>
    ${button("Attach files")}${button("Stop dictation")}<span data-part="button"></span></fieldset>`,
  editor: ({ field }, events) => proseMirror(field, events, attributes),
  send: (ready) => button("Send message", ready ? "" : "disabled"),
  stop: button("Stop response"),
  prompt: () => `<div><div data-testid="user-message" data-part="body"></div></div>`,
  answer: () => `<div><div data-is-streaming="true" data-part="turn">
    <div class="font-claude-response"><div class="standard-markdown" data-part="body"></div></div></div>
    <div data-part="footer"></div></div>`,
  footer: `<div role="group">${button("Copy", 'data-testid="action-bar-copy"')}${button("Retry")}</div>`,
  finish: ({ turn }) => turn.setAttribute("data-is-streaming", "false"),
  code: (language, code) =>
    `<div class="code-group"><div class="sticky">${copyCode()}</div><div class="text-text-500">${language}</div>` +
    `<div><pre class="code-block__code"><code class="language-${language}">${code}</code></pre></div></div>`,
  citation: ({ url, host }) =>
    `<span class="inline-flex"><a href="${url}" target="_blank"><span><span>${host}</span></span></a></span>`,
});
