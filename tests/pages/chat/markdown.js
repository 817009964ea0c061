// Renders an answer in a site's manner. A link whose text is a number, such as `[1](https://…)`, is a citation.

import MarkdownIt from "markdown-it";

const MATHS = /^(?:\$\$([^$]+)\$\$|\$([^\s$](?:[^$\n]*[^\s$])?)\$(?!\d))/;

/**
 * @param {import("./engine.js").Site} site
 * @returns {(text: string) => string}
 */
export function renderer(site) {
  const markdown = new MarkdownIt();
  const { escapeHtml } = markdown.utils;
  const { rules } = markdown.renderer;
  markdown.inline.ruler.before("escape", "maths", readMaths);
  markdown.core.ruler.push("citations", ({ tokens }) => tokens.forEach((block) => markCitations(block.children ?? [])));

  rules.fence = (tokens, index) => {
    const { info, content } = tokens[index];
    return site.code(escapeHtml(info.trim()), escapeHtml(content));
  };
  rules.citation = (tokens, index) => {
    const { url, number } = tokens[index].meta;
    return site.citation({ url: escapeHtml(url), host: escapeHtml(URL.parse(url)?.hostname ?? number), number });
  };
  rules.maths = (tokens, index) => katex(escapeHtml(tokens[index].content), tokens[index].meta.display);
  // The content security policy refuses `style` attributes.
  return (text) => markdown.render(text).replace(/ style="text-align:(\w+)"/g, ' align="$1"');
}

function readMaths(state, silent) {
  const match = state.src[state.pos] === "$" && MATHS.exec(state.src.slice(state.pos, state.posMax));
  if (!match) return false;
  const [whole, display, inline] = match;
  if (!silent) {
    Object.assign(state.push("maths", "", 0), { content: (display ?? inline).trim(), meta: { display: !inline } });
  }
  state.pos += whole.length;
  return true;
}

function markCitations(tokens) {
  for (let index = 0; index + 2 < tokens.length; index++) {
    const [open, text, close] = tokens.slice(index, index + 3);
    if (open.type !== "link_open" || close.type !== "link_close" || !/^\d+$/.test(text.content)) continue;
    Object.assign(open, { type: "citation", meta: { url: open.attrGet("href"), number: text.content } });
    tokens.splice(index + 1, 2);
  }
}

/** As in KaTeX, the formula is there three times, and only the annotation has its source. */
function katex(source, display) {
  const glyphs = source.replace(/\\[a-z]+|[{}^_\\]/gi, "");
  const formula =
    `<span class="katex"><span class="katex-mathml"><math${display ? ' display="block"' : ""}><semantics>` +
    `<mrow><mi>${glyphs}</mi></mrow><annotation encoding="application/x-tex">${source}</annotation>` +
    `</semantics></math></span><span class="katex-html" aria-hidden="true">${glyphs}</span></span>`;
  return display ? `<span class="katex-display">${formula}</span>` : formula;
}
