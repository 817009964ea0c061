//! HTML as plain text in which headings, lists, tables and code stay readable.
//!
//! `dom_query`'s Markdown would escape punctuation and keep addresses, which costs a small model's tokens.

use dom_query::{Document, NodeRef};

const BLOCKS: &str = "address article aside blockquote caption dd details div dl dt fieldset figcaption figure \
    footer form header hr main nav p section summary table td th";

pub fn text_of(document: &Document) -> String {
    let mut writer = Writer::default();
    // A stack of its own, as a page may nest without limit.
    let mut steps = vec![Step::Enter(document.root())];
    while let Some(step) = steps.pop() {
        match step {
            Step::Enter(node) if node.is_text() => writer.write(&node.text()),
            Step::Enter(node) => {
                steps.push(Step::Leave(writer.enter(&node)));
                steps.extend(node.children_it(true).map(Step::Enter));
            }
            Step::Leave(part) => writer.leave(part),
        }
    }
    writer.text.trim_end().to_owned()
}

enum Step<'a> {
    Enter(NodeRef<'a>),
    Leave(Part),
}

#[derive(Clone, Copy)]
enum Part {
    Inline,
    Block,
    /// A heading or a list item.
    Marked,
    List,
    Row,
    Code,
}

/// Of several gaps in a row, the widest is written.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Line,
    Block,
}

#[derive(Default)]
struct Writer {
    text: String,
    gap: Gap,
    /// What goes before the next word: a heading's or an item's mark, or the bars between cells.
    marker: String,
    /// For each open list, its next number if it has numbers.
    lists: Vec<Option<i64>>,
    /// The cells so far, while in a row that is written as one line.
    cells: Option<usize>,
    open_code: usize,
}

impl Writer {
    fn enter(&mut self, node: &NodeRef) -> Part {
        let name = node.node_name().unwrap_or_default();
        let part = match (&*name, self.cells) {
            ("br", _) => {
                self.widen(if self.gap >= Gap::Line { Gap::Block } else { Gap::Line });
                Part::Inline
            }
            ("td" | "th", Some(cells)) => {
                self.marker += if cells > 0 { " | " } else { "" };
                self.cells = Some(cells + 1);
                Part::Block
            }
            ("tr", None) if is_data(node) => {
                self.widen(Gap::Block);
                self.cells = Some(0);
                Part::Row
            }
            ("pre", None) => {
                self.open_code += 1;
                Part::Code
            }
            ("ol" | "ul", _) => {
                let start = node.attr("start").and_then(|start| start.parse().ok()).unwrap_or(1);
                self.lists.push(node.has_name("ol").then_some(start));
                Part::List
            }
            ("li", None) => {
                self.marker = match self.lists.last_mut() {
                    Some(Some(next)) => {
                        let number = *next;
                        *next = number.saturating_add(1);
                        format!("{number}. ")
                    }
                    _ => "- ".to_owned(),
                };
                Part::Marked
            }
            ("h1" | "h2" | "h3" | "h4" | "h5" | "h6", None) => {
                self.marker = "#".repeat(usize::from(str::as_bytes(&name)[1] - b'0')) + " ";
                Part::Marked
            }
            ("tr" | "pre" | "li" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6", _) => Part::Block,
            (name, _) if BLOCKS.split(' ').any(|block| block == name) => Part::Block,
            _ => Part::Inline,
        };
        if !matches!(part, Part::Inline) {
            self.widen(Gap::Block);
        }
        part
    }

    fn leave(&mut self, part: Part) {
        match part {
            Part::Inline => return,
            Part::Block => {}
            Part::Marked => self.marker.clear(),
            Part::List => self.lists.truncate(self.lists.len() - 1),
            Part::Row => (self.cells, self.marker) = (None, String::new()),
            Part::Code => self.open_code -= 1,
        }
        self.widen(Gap::Block);
    }

    fn widen(&mut self, gap: Gap) {
        self.gap = self.gap.max(if self.cells.is_some() { Gap::Space } else { gap });
    }

    fn write(&mut self, text: &str) {
        if self.open_code > 0 {
            return self.push(text);
        }
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            if index > 0 {
                self.widen(Gap::Space);
            }
            if !word.is_empty() {
                self.push(word);
            }
        }
    }

    fn push(&mut self, word: &str) {
        if self.gap >= Gap::Line {
            self.text.truncate(self.text.trim_end().len());
        }
        let gap = match std::mem::take(&mut self.gap) {
            _ if self.text.is_empty() => "",
            Gap::Space if self.marker.is_empty() => " ",
            Gap::None | Gap::Space => "",
            Gap::Line => "\n",
            Gap::Block => "\n\n",
        };
        self.text += gap;
        self.text += &std::mem::take(&mut self.marker);
        self.text += word;
    }
}

/// Whether a table row is a line of data, rather than the layout of a page.
fn is_data(row: &NodeRef) -> bool {
    const MAX_NODES: usize = 500;
    const MAX_BYTES: usize = 2_000;
    row.descendants_it().nth(MAX_NODES).is_none() && row.text().len() <= MAX_BYTES
}
