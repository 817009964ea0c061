//! A tree as a flat list of steps, which `public/panel.js` follows. A step's first character says what it does.

#[derive(Default)]
pub struct Drawing(Vec<String>);

impl Drawing {
    /// Every element but `span` is MathML.
    pub fn open(&mut self, element: &'static str) {
        self.0.push(format!("<{element}"));
    }

    pub fn attribute(&mut self, name: &'static str, value: &str) {
        self.0.push(format!("@{name}={value}"));
    }

    /// Styles are set one by one, because the panel's CSP refuses a `style` attribute.
    pub fn style(&mut self, property: &'static str, value: &str) {
        self.0.push(format!(":{property}={value}"));
    }

    pub fn text(&mut self, text: &str) {
        self.0.push(format!("'{text}"));
    }

    pub fn close(&mut self) {
        self.0.push(">".to_owned());
    }

    pub fn into_steps(self) -> Vec<String> {
        self.0
    }
}
