//! The functions that a page offers to the navigator.

use crate::support::*;
use serde_json::json;
use shannon_tests::models::{done, navigator};
use shannon_tests::{Harness, RunState};

const SHOP: &str = "<title>Shop</title><button>Add</button><script>
    const basket = [];
    window.vuserMcp = {
        __proto__: { inherited() {} },
        get lazy() { basket.push('getter'); return () => {}; },
        async add(item, count) { return { lines: basket.push(`${count} ${item}`) }; },
        refund() { throw new Error('No refunds today'); },
    };
    document.modelContext?.registerTool({
        name: 'wrap',
        description: 'Wraps the order',
        inputSchema: { type: 'object', properties: { paper: { type: 'string' } }, required: ['paper'] },
        execute: async ({ paper }) => `Wrapped in ${paper} as line ${basket.push(paper)}`,
    });
</script>";

#[test]
fn the_navigator_calls_a_pages_own_functions_once_the_user_allows_it() {
    let model = navigator(|sight| match sight.step_count {
        0 => json!({"do": "tool", "name": "add", "args": ["tea", 2]}),
        1 => json!({"do": "tool", "name": "refund"}),
        2 if sight.prompt.contains("- wrap {paper: string}") => {
            json!({"do": "tool", "name": "wrap", "args": {"paper": "red"}})
        }
        _ => done("Ordered."),
    });
    let harness = Harness::builder().cloud(model).flag("--enable-features=WebMCP").start();
    show(&harness, "/page.html", SHOP);

    assert_eq!(harness.run("Order two teas"), RunState::Waiting);
    ["add", r#"["tea",2]"#, "function that the site offers"]
        .iter()
        .for_each(|part| assert_has(&harness.panel.request().unwrap(), part));
    review(&harness, "tool-approval");
    assert_eq!(harness.in_page("basket"), json!([]));
    assert_eq!(press(&harness, "allow-once"), RunState::Waiting);
    assert_eq!(press(&harness, "allow-always"), RunState::Done);

    let prompts = prompts(&harness);
    ["- add: Takes (item, count).", r#"it returned {"lines":1}"#, "No refunds today"]
        .iter()
        .for_each(|part| assert_has(&prompts, part));
    ["inherited", "lazy", "toString"].iter().for_each(|name| assert_lacks(&prompts, name));
    // Older browsers have no WebMCP, with or without the flag.
    if harness.in_page("'modelContext' in document") == true {
        assert_has(&prompts, "Wrapped in red as line 2");
        assert_eq!(harness.in_page("basket"), json!(["2 tea", "red"]));
    } else {
        assert_eq!(harness.in_page("basket"), json!(["2 tea"]));
    }
}
