import { lexical } from "../editors/lexical.js";
import { start } from "../engine.js";
import { button, copyCode } from "../markup.js";

start({
  title: "Perplexity",
  home: "/",
  composer: `<div><div id="ask-input" role="textbox" data-part="field"></div>
    ${button("Attach files")}${button("Stop dictation")}<span data-part="button"></span></div>`,
  editor: ({ field }, events) => lexical(field, events),
  send: (ready) => (ready ? button("Submit") : ""),
  stop: button("Stop response (Esc)"),
  prompt: () => `<div><div class="query" role="heading" aria-level="1" data-part="body"></div></div>`,
  answer: (turn) => `<div><div id="markdown-content-${turn}"><div class="prose inline" data-part="body"></div></div>
    <div data-part="footer"></div></div>`,
  footer: `<div>${button("Retry")}${button("Copy")}</div>`,
  code: (language, code) =>
    `<div class="not-prose"><pre><div class="codeWrapper">${copyCode()}` +
    `<div data-testid="code-language-indicator">${language}</div><span><code>${code}</code></span></div></pre></div>`,
  // There is no link: the address is only in the attribute.
  citation: ({ url, host }) => `<span class="citation" data-pplx-citation-url="${url}"><span>${host}</span></span>`,
});
