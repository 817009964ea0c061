//! Text from models and pages, drawn as nodes. None of it ever reaches `inner_html`.

use super::controls::external_link;
use crate::dom;
use crate::markdown::{self, Kind, Node};
use crate::words::{self, TARGET_MARK, Tense, VALUE_MARK, t, tf};
use leptos::prelude::*;
use protocol::{Deed, Table, Verb, clip};

pub fn markdown(text: &str) -> AnyView {
    nodes(markdown::parse(text))
}

fn nodes(nodes: Vec<Node>) -> AnyView {
    nodes.into_iter().map(node).collect::<Vec<_>>().into_any()
}

fn node(node: Node) -> AnyView {
    let (kind, inner) = match node {
        Node::Text(text) => return text.into_any(),
        Node::Element(kind, children) => (kind, nodes(children)),
    };
    match kind {
        Kind::Plain => view! { <span>{inner}</span> }.into_any(),
        Kind::Paragraph => view! { <p>{inner}</p> }.into_any(),
        Kind::Heading => view! { <h3>{inner}</h3> }.into_any(),
        Kind::Subheading => view! { <h4>{inner}</h4> }.into_any(),
        Kind::Quote => view! { <blockquote>{inner}</blockquote> }.into_any(),
        Kind::CodeBlock => view! { <pre><code>{inner}</code></pre> }.into_any(),
        Kind::Code => view! { <code>{inner}</code> }.into_any(),
        Kind::Bullets => view! { <ul>{inner}</ul> }.into_any(),
        Kind::Numbers(first) => view! { <ol start=first.to_string()>{inner}</ol> }.into_any(),
        Kind::Item => view! { <li>{inner}</li> }.into_any(),
        Kind::Emphasis => view! { <em>{inner}</em> }.into_any(),
        Kind::Strong => view! { <strong>{inner}</strong> }.into_any(),
        Kind::Struck => view! { <del>{inner}</del> }.into_any(),
        Kind::Link(address) => external_link(address, inner),
        Kind::Image(address) => {
            let origin = format!(" {}", tf("image_at", &[&dom::host(&address)]));
            external_link(address, vec![inner, origin.into_any()].into_any())
        }
        Kind::Table => scroller(view! { <table><tbody>{inner}</tbody></table> }.into_any()),
        Kind::Row => view! { <tr>{inner}</tr> }.into_any(),
        Kind::HeadCell => view! { <th scope="col">{inner}</th> }.into_any(),
        Kind::Cell => view! { <td>{inner}</td> }.into_any(),
        Kind::Break => view! { <br /> }.into_any(),
        Kind::Rule => view! { <hr /> }.into_any(),
    }
}

/// The first `max_rows` rows of a table.
pub fn table(class: &'static str, table: &Table, max_rows: usize) -> AnyView {
    let row = |kind: Kind, cells: &[String]| {
        let cells = cells.iter().map(|cell| Node::Element(kind.clone(), vec![Node::Text(cell.clone())]));
        Node::Element(Kind::Row, cells.collect())
    };
    let head = node(row(Kind::HeadCell, &table.columns));
    let body = nodes(table.rows.iter().take(max_rows).map(|cells| row(Kind::Cell, cells)).collect());
    scroller(view! { <table class=class><thead>{head}</thead><tbody>{body}</tbody></table> }.into_any())
}

fn scroller(table: AnyView) -> AnyView {
    view! { <div class="scroller" role="group" aria-label=t("table") tabindex="0">{table}</div> }.into_any()
}

/// A deed as a sentence, with its target and value emphasized and each cut to `max_chars`.
pub fn deed(deed: &Deed, tense: Tense, max_chars: usize) -> AnyView {
    let sentence = tf(&words::deed_key(deed, tense), &[TARGET_MARK, VALUE_MARK]);
    let stressed = |text: &str| Node::Element(Kind::Emphasis, vec![Node::Text(clip(text, max_chars))]);
    let value =
        if deed.verb == Verb::Scroll { Node::Text(words::direction(&deed.value)) } else { stressed(&deed.value) };
    let mut parts = Vec::new();
    for (index, stretch) in sentence.split(TARGET_MARK).enumerate() {
        parts.extend((index > 0).then(|| stressed(&deed.target)));
        for (index, text) in stretch.split(VALUE_MARK).enumerate() {
            parts.extend((index > 0).then(|| value.clone()));
            parts.extend((!text.is_empty()).then(|| Node::Text(text.to_owned())));
        }
    }
    nodes(parts)
}
