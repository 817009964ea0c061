//! Rebuilds the converter's MathML from lists of what is allowed, so that a flaw in it cannot reach the panel.

use crate::drawing::Drawing;
use crate::latex::BOX_COLOUR;
use roxmltree::{Document, Node};

const MAX_DEPTH: usize = 100;

const ELEMENTS: &str = "math mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace msqrt \
    msub msubsup msup mtable mtd mtext mtr munder munderover";
const ATTRIBUTES: &str = "accent accentunder display displaystyle form height largeop linethickness lspace \
    mathvariant maxsize minsize movablelimits rspace scriptlevel stretchy symmetric width";
const STYLES: &str = "border-left border-right border-top font-size justify-items math-shift padding-bottom \
    padding-left padding-right padding-top text-align";

/// `None` if there is an element that is not allowed. Other attributes and styles are only left out.
pub fn rebuild(markup: &str) -> Option<Drawing> {
    let document = Document::parse(markup).ok()?;
    let mut drawing = Drawing::default();
    draw(document.root_element(), 0, &mut drawing)?;
    Some(drawing)
}

fn draw(node: Node<'_, '_>, depth: usize, drawing: &mut Drawing) -> Option<()> {
    if depth > MAX_DEPTH {
        return None;
    }
    if node.is_text() {
        drawing.text(node.text()?);
        return Some(());
    }
    match node.tag_name().name() {
        // The converter styles `\text` with HTML.
        name @ ("b" | "i" | "em" | "code" | "span" | "s" | "u") => {
            drawing.open("span");
            match name {
                "b" => drawing.style("font-weight", "bold"),
                "i" | "em" => drawing.style("font-style", "italic"),
                "code" => drawing.style("font-family", "monospace"),
                "s" => drawing.style("text-decoration", "line-through"),
                "u" => drawing.style("text-decoration", "underline"),
                _ => {}
            }
        }
        // MathML Core has no such element.
        "menclose" => {
            drawing.open("mrow");
            drawing.attribute("class", "struck");
        }
        name => {
            drawing.open(listed(ELEMENTS, name)?);
            copy_attributes(node, drawing);
        }
    }
    for child in node.children() {
        draw(child, depth + 1, drawing)?;
    }
    drawing.close();
    Some(())
}

fn copy_attributes(node: Node<'_, '_>, drawing: &mut Drawing) {
    for attribute in node.attributes() {
        if let Some(name) = listed(ATTRIBUTES, attribute.name()).filter(|_| is_plain(attribute.value())) {
            drawing.attribute(name, attribute.value());
        }
    }
    for (property, value) in node.attribute("style").unwrap_or("").split(';').filter_map(|rule| rule.split_once(':')) {
        if (property, value) == ("color", BOX_COLOUR) {
            drawing.attribute("class", "boxed");
        } else if let Some(property) = listed(STYLES, property.trim()).filter(|_| is_plain(value)) {
            drawing.style(property, value.trim());
        }
    }
}

fn listed(names: &'static str, name: &str) -> Option<&'static str> {
    names.split(' ').find(|allowed| *allowed == name)
}

/// Whether a value is only keywords and lengths.
fn is_plain(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" .%-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(markup: &str) -> Option<String> {
        rebuild(markup).map(|drawing| drawing.into_steps().join(" "))
    }

    #[test]
    fn only_listed_attributes_and_styles_are_kept() {
        let markup = r#"<mi id="a" onclick="x" href="b" width="1em" height="f(x)"
            style="position:fixed;text-align: left;border-top:url(c)">&lt;</mi>"#;
        assert_eq!(steps(markup).unwrap(), "<mi @width=1em :text-align=left '< >");
    }

    #[test]
    fn other_elements_and_deep_trees_are_refused() {
        for inner in ["<script/>", "<mtext><a>x</a></mtext>", "<annotation-xml/>", "<mi>"] {
            assert_eq!(steps(&format!("<math>{inner}</math>")), None, "{inner}");
        }
        assert_eq!(steps(&format!("{}{}", "<mrow>".repeat(MAX_DEPTH + 2), "</mrow>".repeat(MAX_DEPTH + 2))), None);
    }
}
