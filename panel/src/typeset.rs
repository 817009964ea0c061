//! Asks `public/panel.js` to typeset an element that is in the document. Its text stays until that has worked.

use wasm_bindgen::prelude::wasm_bindgen;
use web_sys::Element;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = typesetCode)]
    pub fn code(element: &Element, source: &str, language: &str);

    #[wasm_bindgen(js_name = typesetFormula)]
    pub fn formula(element: &Element, latex: &str, is_display: bool);
}
