// A site that no adapter knows, and where roles do not help: its scratch pad looks just like its composer, its buttons
// are `div`s, and Enter makes a new line.

import { lexical } from "../editors/lexical.js";
import { start } from "../engine.js";
import { t } from "../labels.js";
import { copyCode } from "../markup.js";

start({
  title: "Parley",
  home: "/",
  composer: `<section><div class="west"><div class="pad" data-part="field"></div></div>
    <div class="east"><div class="pad" data-part="scratch"></div></div>
    <div class="tray" data-part="button"></div><div class="hush">${t("Stop dictation")}</div></section>`,
  editor({ field, scratch }, { onChange }) {
    lexical(scratch, { onChange }).write("");
    return lexical(field, { onChange });
  },
  send: (ready) => `<div class="knob go${ready ? "" : " dim"}">${t("Go")}</div>`,
  stop: `<div class="knob whirl">${t("Halt")}</div>`,
  prompt: () => `<div class="slip mine"><div class="words" data-part="body"></div></div>`,
  answer: () => `<div class="slip theirs"><div class="words" data-part="body"></div>
    <div data-part="footer"></div></div>`,
  footer: "",
  code: (language, code) =>
    `<div class="listing"><div>${language}${copyCode()}</div>` +
    `<pre><code class="language-${language}">${code}</code></pre></div>`,
  citation: ({ url, number }) => `<sup><a href="${url}">${number}</a></sup>`,
});
