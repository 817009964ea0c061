//! Highlighted code and maths, as a wasm module that the panel loads on first need.
//!
//! Both give a [`Drawing`]'s steps and never markup, so nothing that a model wrote is parsed as HTML. No steps means
//! that the source should stay as it is.

mod code;
mod drawing;
mod latex;
mod mathml;

use drawing::Drawing;
use wasm_bindgen::prelude::wasm_bindgen;

/// `language` is the name after a code block's fence.
#[wasm_bindgen]
pub fn highlight(source: &str, language: &str) -> Vec<String> {
    code::highlight(source, language).map(Drawing::into_steps).unwrap_or_default()
}

#[wasm_bindgen]
pub fn formula(source: &str, is_display: bool) -> Vec<String> {
    let drawing = latex::to_mathml(source, is_display).and_then(|markup| mathml::rebuild(&markup));
    drawing.map(Drawing::into_steps).unwrap_or_default()
}
