//! Markdown as a tree that is safe to show: it has no raw HTML, no loaded image and no link of an unknown scheme.

mod citations;
mod maths;
mod stream;
#[cfg(test)]
mod tests;

pub use stream::finished_len;

use maths::Formulas;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, OffsetIter, Options, Parser, Tag};

/// Deeper nesting is flattened, because drawing the tree recurses.
const MAX_DEPTH: usize = 24;
const MAX_LANGUAGE_CHARS: usize = 24;

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Text(String),
    Element(Kind, Vec<Node>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// Only its children are shown.
    Plain,
    Paragraph,
    Heading,
    Subheading,
    Quote,
    /// With its language, which may be empty.
    CodeBlock(String),
    Code,
    /// With its LaTeX. The child is the formula as written, which is shown until it has been typeset.
    Formula(String),
    DisplayFormula(String),
    Bullets,
    Numbers(u64),
    Item,
    /// The mark of a task, and whether it is done.
    Task(bool),
    Emphasis,
    Strong,
    Struck,
    Link(String),
    /// Shown as a link, since loading it would tell its host whatever the address holds.
    Image(String),
    Citation(u32),
    /// With the class that aligns each column. The first row is the head.
    Table(Vec<&'static str>),
    Row,
    Cell,
    Break,
    Rule,
}

/// The blocks of a text. The numbers in `cited` become citations where they stand in brackets.
pub fn parse(text: &str, cited: &[u32]) -> Vec<Node> {
    let (text, formulas) = Formulas::lift(text);
    refine(tree(&text, &formulas), &formulas, cited)
}

fn events(text: &str) -> OffsetIter<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS)
        .into_offset_iter()
}

fn tree(text: &str, formulas: &Formulas) -> Vec<Node> {
    let mut open: Vec<(Kind, Vec<Node>)> = Vec::new();
    let mut nodes = Vec::new();
    let mut flattened = 0_usize;
    for (event, _) in events(text) {
        match event {
            Event::Start(_) if open.len() == MAX_DEPTH => flattened += 1,
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::Start(tag) => open.push((kind(&tag, formulas), std::mem::take(&mut nodes))),
            Event::End(_) => {
                if let Some((kind, siblings)) = open.pop() {
                    let children = std::mem::replace(&mut nodes, siblings);
                    nodes.push(Node::Element(kind, children));
                }
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => push_text(&mut nodes, &text),
            Event::Code(code) => nodes.push(Node::Element(Kind::Code, vec![Node::Text(code.to_string())])),
            Event::SoftBreak => push_text(&mut nodes, "\n"),
            Event::HardBreak => nodes.push(Node::Element(Kind::Break, Vec::new())),
            Event::Rule => nodes.push(Node::Element(Kind::Rule, Vec::new())),
            Event::TaskListMarker(is_done) => nodes.push(Node::Element(Kind::Task(is_done), Vec::new())),
            _ => {}
        }
    }
    nodes
}

/// Puts formulas and citations into the text outside code.
fn refine(nodes: Vec<Node>, formulas: &Formulas, cited: &[u32]) -> Vec<Node> {
    let mut refined = Vec::new();
    for node in nodes {
        match node {
            Node::Text(text) => {
                for (text, formula) in formulas.pieces(&text) {
                    // A displayed formula ends its line, and a second break would leave an empty one.
                    let follows_display = matches!(refined.last(), Some(Node::Element(Kind::DisplayFormula(_), _)));
                    citations::push(&mut refined, if follows_display { text.trim_start() } else { text }, cited);
                    refined.extend(formula.cloned());
                }
            }
            Node::Element(kind @ (Kind::Code | Kind::CodeBlock(_)), children) => {
                let mut code = formulas.restore(text_of(&children));
                code.truncate(code.trim_end_matches('\n').len());
                let is_maths = matches!(&kind, Kind::CodeBlock(language) if language == "math");
                let kind = if is_maths { Kind::DisplayFormula(code.clone()) } else { kind };
                refined.push(Node::Element(kind, vec![Node::Text(code)]));
            }
            Node::Element(kind, children) => {
                // A button cannot be inside a link.
                let cited: &[u32] = if matches!(kind, Kind::Link(_) | Kind::Image(_)) { &[] } else { cited };
                refined.push(Node::Element(kind, refine(children, formulas, cited)));
            }
        }
    }
    refined
}

/// The text of code or of a formula, which is its only child.
pub fn text_of(children: &[Node]) -> &str {
    match children {
        [Node::Text(text)] => text,
        _ => "",
    }
}

fn push_text(nodes: &mut Vec<Node>, text: &str) {
    match nodes.last_mut() {
        _ if text.is_empty() => {}
        Some(Node::Text(last)) => last.push_str(text),
        _ => nodes.push(Node::Text(text.to_owned())),
    }
}

fn kind(tag: &Tag<'_>, formulas: &Formulas) -> Kind {
    match tag {
        Tag::Paragraph | Tag::HtmlBlock => Kind::Paragraph,
        Tag::Heading { level: HeadingLevel::H1 | HeadingLevel::H2, .. } => Kind::Heading,
        Tag::Heading { .. } => Kind::Subheading,
        Tag::BlockQuote(_) => Kind::Quote,
        Tag::CodeBlock(CodeBlockKind::Fenced(info)) => Kind::CodeBlock(language(info)),
        Tag::CodeBlock(CodeBlockKind::Indented) => Kind::CodeBlock(String::new()),
        Tag::List(None) => Kind::Bullets,
        Tag::List(Some(start)) => Kind::Numbers(*start),
        Tag::Item => Kind::Item,
        Tag::Emphasis => Kind::Emphasis,
        Tag::Strong => Kind::Strong,
        Tag::Strikethrough => Kind::Struck,
        Tag::Link { link_type: pulldown_cmark::LinkType::Email, dest_url, .. } => {
            Kind::Link(format!("mailto:{dest_url}"))
        }
        Tag::Link { dest_url, .. } if is_web(dest_url) || begins(dest_url, "mailto:") => {
            Kind::Link(formulas.restore(dest_url))
        }
        Tag::Image { dest_url, .. } if is_web(dest_url) => Kind::Image(formulas.restore(dest_url)),
        Tag::Table(columns) => Kind::Table(columns.iter().map(alignment).collect()),
        Tag::TableHead | Tag::TableRow => Kind::Row,
        Tag::TableCell => Kind::Cell,
        _ => Kind::Plain,
    }
}

/// The name at the start of a fence's line, such as `rust` in `rust,no_run`.
fn language(info: &str) -> String {
    let is_name = |letter: &char| letter.is_ascii_alphanumeric() || "+#-_".contains(*letter);
    info.chars().take_while(is_name).take(MAX_LANGUAGE_CHARS).collect()
}

fn alignment(column: &Alignment) -> &'static str {
    match column {
        Alignment::None | Alignment::Left => "",
        Alignment::Center => "to-centre",
        Alignment::Right => "to-end",
    }
}

fn is_web(address: &str) -> bool {
    begins(address, "https://") || begins(address, "http://")
}

fn begins(address: &str, scheme: &str) -> bool {
    address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
}
