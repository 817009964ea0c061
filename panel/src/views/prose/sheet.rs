//! Keeps an element in step with a text, touching only the blocks that changed.
//!
//! A selection or a sideways scroll in a finished block therefore outlasts the rest of the stream.

use super::draw;
use crate::markdown::{self, Node};
use web_sys::Element;

#[derive(Default)]
pub struct Sheet {
    root: Option<Element>,
    text: String,
    is_streaming: bool,
    cited: Vec<u32>,
    /// The block in each of the root's children, and whether it was drawn as part of the open tail.
    drawn: Vec<(Node, bool)>,
    finished_bytes: usize,
    finished_blocks: usize,
}

impl Sheet {
    pub fn show(&mut self, root: &Element, text: String, is_streaming: bool, cited: Vec<u32>) {
        if self.root.as_ref() != Some(root) {
            root.set_text_content(None);
            *self = Self { root: Some(root.clone()), ..Self::default() };
        }
        if text == self.text && is_streaming == self.is_streaming && cited == self.cited {
            return;
        }
        let has_only_grown = self.is_streaming && cited == self.cited && text.starts_with(self.text.as_str());
        // The last parse is of the whole, so that a reference link finds its definition.
        if !is_streaming || !has_only_grown {
            (self.finished_bytes, self.finished_blocks) = (0, 0);
        }
        let rest = &text[self.finished_bytes..];
        let (finished, tail) = rest.split_at(if is_streaming { markdown::finished_len(rest) } else { rest.len() });
        self.finished_bytes += finished.len();
        self.finished_blocks = self.put(root, self.finished_blocks, markdown::parse(finished, &cited), false);
        let end = self.put(root, self.finished_blocks, markdown::parse(tail, &cited), true);
        self.keep(root, end);
        (self.text, self.is_streaming, self.cited) = (text, is_streaming, cited);
    }

    /// Makes `blocks` the children from `index` on, and gives the index after them.
    fn put(&mut self, root: &Element, mut index: usize, blocks: Vec<Node>, is_open: bool) -> usize {
        for block in blocks {
            let is_drawn =
                self.drawn.get(index).is_some_and(|(drawn, was_open)| *drawn == block && *was_open == is_open);
            if !is_drawn {
                self.keep(root, index);
                draw::node(root, &block, is_open);
                self.drawn.push((block, is_open));
            }
            index += 1;
        }
        index
    }

    /// Removes all but the first `count` blocks.
    fn keep(&mut self, root: &Element, count: usize) {
        while self.drawn.len() > count {
            self.drawn.pop();
            if let Some(last) = root.last_element_child() {
                last.remove();
            }
        }
    }
}
