//! Markdown as a tree that is safe to show: it has no raw HTML, no loaded image and no link of an unknown scheme.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

/// Deeper nesting is flattened, because drawing the tree recurses.
const MAX_DEPTH: usize = 24;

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
    CodeBlock,
    Code,
    Bullets,
    Numbers(u64),
    Item,
    Emphasis,
    Strong,
    Struck,
    Link(String),
    /// Shown as a link, since loading it would tell its host whatever the address holds.
    Image(String),
    Table,
    Row,
    HeadCell,
    Cell,
    Break,
    Rule,
}

pub fn parse(text: &str) -> Vec<Node> {
    let mut open: Vec<(Kind, Vec<Node>)> = Vec::new();
    let mut nodes = Vec::new();
    let mut flattened = 0_usize;
    let mut in_head = false;
    for event in Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(_) if open.len() == MAX_DEPTH => flattened += 1,
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::Start(tag) => {
                if matches!(tag, Tag::TableHead | Tag::TableRow) {
                    in_head = matches!(tag, Tag::TableHead);
                }
                open.push((kind(&tag, in_head), std::mem::take(&mut nodes)));
            }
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
            _ => {}
        }
    }
    nodes
}

fn push_text(nodes: &mut Vec<Node>, text: &str) {
    match nodes.last_mut() {
        Some(Node::Text(last)) => last.push_str(text),
        _ => nodes.push(Node::Text(text.to_owned())),
    }
}

fn kind(tag: &Tag<'_>, in_head: bool) -> Kind {
    match tag {
        Tag::Paragraph | Tag::HtmlBlock => Kind::Paragraph,
        Tag::Heading { level: HeadingLevel::H1 | HeadingLevel::H2, .. } => Kind::Heading,
        Tag::Heading { .. } => Kind::Subheading,
        Tag::BlockQuote(_) => Kind::Quote,
        Tag::CodeBlock(_) => Kind::CodeBlock,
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
            Kind::Link(dest_url.to_string())
        }
        Tag::Image { dest_url, .. } if is_web(dest_url) => Kind::Image(dest_url.to_string()),
        Tag::Table(_) => Kind::Table,
        Tag::TableHead | Tag::TableRow => Kind::Row,
        Tag::TableCell if in_head => Kind::HeadCell,
        Tag::TableCell => Kind::Cell,
        _ => Kind::Plain,
    }
}

fn is_web(address: &str) -> bool {
    begins(address, "https://") || begins(address, "http://")
}

fn begins(address: &str, scheme: &str) -> bool {
    address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(nodes: &[Node]) -> String {
        let node = |node: &Node| match node {
            Node::Text(text) => text.clone(),
            Node::Element(kind, children) => format!("{kind:?}[{}]", outline(children)),
        };
        nodes.iter().map(node).collect()
    }

    #[track_caller]
    fn check(markdown: &str, expected: &str) {
        assert_eq!(outline(&parse(markdown)), expected);
    }

    #[test]
    fn html_is_text() {
        check("a <img src=x> *b*", "Paragraph[a <img src=x> Emphasis[b]]");
        check("<script>x()</script>", "Paragraph[<script>x()</script>]");
    }

    #[test]
    fn only_web_and_mail_addresses_are_links() {
        check("[a](HTTPS://a.test)", r#"Paragraph[Link("HTTPS://a.test")[a]]"#);
        check("<ada@a.test>", r#"Paragraph[Link("mailto:ada@a.test")[ada@a.test]]"#);
        for address in ["javascript:x", "data:text/html,x", "//a.test", "panel.html", "chrome://settings"] {
            check(&format!("[a]({address})![b]({address})"), "Paragraph[Plain[a]Plain[b]]");
        }
    }

    #[test]
    fn a_table_has_head_cells() {
        check("|a|\n|-|\n|1|", "Table[Row[HeadCell[a]]Row[Cell[1]]]");
    }

    #[test]
    fn deep_nesting_is_flattened_and_keeps_its_text() {
        check(&format!("{} x", ">".repeat(500)), &format!("{}x{}", "Quote[".repeat(MAX_DEPTH), "]".repeat(MAX_DEPTH)));
    }
}
