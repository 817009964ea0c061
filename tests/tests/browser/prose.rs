//! Tables, code and maths in an answer.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::{Harness, Reply, Request};
use std::sync::Arc;

const DONE: &str = "document.querySelectorAll('article.message[data-role=assistant][data-run-state=done]')";

const RICH: &str = r#"It costs $5-$10, and \(x^2\) is $y_1$:

$$
x = \frac{-b \pm \sqrt{b^2 - 4ac}}{2a}
$$

| Train | Departure | Destination | Connections | Reservation | Price |
| --- | :-: | --- | --- | --- | --: |
| Intercity | 09:39 | Campanhã | Entroncamento | Compulsory | $25 |

```python
def fare(stops):  # A comment that is far too long to fit the column of the panel
    return 2.5 * stops
```

- [x] Compare
- [ ] Book
"#;

/// A sound formula at each end shows when those between them have been tried.
const HOSTILE: &str = r#"$z^2$ <img src=x onerror="document.title='taken'">

$\def\a{\a\a}\a$ $\href{javascript:void(0)}{x}$ $\frac{1$

```html
<script>document.title = 'taken'</script>
```

$\text{<img src=x>}$
"#;

/// The typesetter's module is fetched only by a worker, which the panel starts while it draws the answer.
const COUNT_WORKERS: &str = "globalThis.workers = 0;
    void (globalThis.Worker = class extends Worker { constructor(...given) { super(...given); workers++ } })";

/// Has the model give `answer`, and waits until the panel shows it as done.
fn ask(harness: &Harness, answer: &'static str) {
    harness.nano.set_model(Arc::new(move |_: &Request| Reply::Text(answer.to_owned())));
    let before = harness.panel.session.eval(&format!("{DONE}.length")).unwrap();
    harness.panel.draft("/ask How much is the train?").unwrap();
    harness.panel.press_enter().unwrap();
    harness.panel.session.wait_for(&format!("{DONE}.length > {before}")).unwrap();
}

/// `property` of each element of the last answer that matches.
fn each(harness: &Harness, selector: &str, property: &str) -> Value {
    let found = format!("[...[...{DONE}].at(-1).querySelectorAll('.prose :is({selector})')]");
    harness.panel.session.eval(&format!("{found}.map(element => {property})")).unwrap()
}

fn wait_for_count(harness: &Harness, selector: &str, count: usize) {
    harness
        .panel
        .session
        .wait_for(&format!("[...{DONE}].at(-1).querySelectorAll('{selector}').length === {count}"))
        .unwrap();
}

#[test]
fn tables_code_and_maths_are_drawn_and_hostile_ones_stay_text() {
    let harness = Harness::builder().nano(Arc::new(|_: &Request| Reply::Hang)).start();
    harness.panel.session.eval(COUNT_WORKERS).unwrap();
    ask(&harness, "**Plain**, from $5 to $10.\n\n```\nno language\n```");
    assert_eq!(each(&harness, "p, pre", "element.innerText"), json!(["Plain, from $5 to $10.", "no language"]));
    assert_eq!(harness.panel.session.eval("workers").unwrap(), 0);

    ask(&harness, RICH);
    wait_for_count(&harness, "math", 3);
    wait_for_count(&harness, "code:has([data-token])", 1);
    assert_eq!(harness.panel.session.eval("workers").unwrap(), 1);
    assert_has(&harness.panel.text(".prose").unwrap(), "It costs $5-$10, and");
    assert_eq!(each(&harness, "math[display=block] mfrac msqrt", "element instanceof MathMLElement"), json!([true]));
    assert_eq!(each(&harness, "[data-token=function]", "element.textContent"), json!(["fare"]));
    assert_eq!(each(&harness, ".code-bar > span", "element.textContent"), json!(["python"]));
    assert_eq!(each(&harness, "td[class]", "getComputedStyle(element).textAlign"), json!(["center", "end"]));
    assert_eq!(each(&harness, ".scroller, pre", "element.scrollWidth > element.clientWidth"), json!([true, true]));
    assert_eq!(each(&harness, ".tick", "element.ariaLabel"), json!(["Done", "Not done"]));
    review(&harness, "prose");
    let watch_clipboard = "void (navigator.clipboard.writeText = async text => { globalThis.copiedCode = text })";
    harness.panel.session.eval(watch_clipboard).unwrap();
    harness.panel.press("copy-code").unwrap();
    let copied = harness.panel.session.wait_for("globalThis.copiedCode").unwrap();
    assert_has(RICH, &format!("```python\n{}\n```", copied.as_str().unwrap()));

    ask(&harness, HOSTILE);
    wait_for_count(&harness, "math", 2);
    wait_for_count(&harness, "code:has([data-token])", 1);
    assert_eq!(
        each(&harness, ".formula:not(:has(math))", "element.textContent"),
        json!([r"$\def\a{\a\a}\a$", r"$\href{javascript:void(0)}{x}$", r"$\frac{1$"])
    );
    assert_eq!(each(&harness, "pre", "element.textContent"), json!(["<script>document.title = 'taken'</script>"]));
    assert_has(&harness.panel.text(".prose").unwrap(), "<img src=x onerror=");
    assert_eq!(each(&harness, "img, script, a", "element.outerHTML"), json!([]));
    review(&harness, "prose-hostile");
}
