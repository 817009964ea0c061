//! The harness for small models on real pages, with scripted replies. It shows the plumbing, and no model's skill.

use crate::support::*;
use serde_json::json;
use shannon_tests::django::{self, Django};
use shannon_tests::models::{follow, small};
use shannon_tests::{Harness, RunState};

fn on_device(html: &str, replies: serde_json::Value) -> Harness {
    let harness = Harness::builder().nano(small(replies)).settings(json!({"approvals": "never"})).start();
    show(&harness, "http://blog.test/page.html", html);
    harness
}

#[test]
fn a_form_is_filled_in_and_sent_in_one_call() {
    let page = "<form action=/collect><label>Boat <input name=boat></label><label>Berth <select name=berth><option>North<option>South</select></label>
        <label><input type=checkbox name=power> Shore power</label><label>From <input type=date name=from></label><button>Reserve</button></form>";
    let steps = json!([{"click": "Reserve"}, {"set": "Boat", "to": "Heron"}, {"set": "Berth", "to": "South"}, {"click": "Shore power"}, {"set": "From", "to": "03/24/2031"}]);
    let harness = on_device(page, json!([steps]));
    finish(&harness, "Reserve the south berth for Heron from 03/24/2031, with shore power");
    assert_eq!(harness.server.hits("/collect")[0].uri, "/collect?boat=Heron&berth=South&power=on&from=2031-03-24");
    assert_eq!(harness.nano.requests().len(), 1);
    assert_has(&harness.nano.requests()[0].system, "\nToday is ");
    review(&harness, "small-done");
}

#[test]
fn only_the_named_row_is_acted_on_and_a_missing_one_is_named() {
    let row = |number| {
        format!("<tr><td>{number}<td>Crate<td><button onclick=\"document.title += ' {number}'\">Archive</button>")
    };
    let page = format!(
        "<title>Gone:</title><table><tr><th>Parcel<th>Kind<th>{}</table>",
        [7301, 7302, 7303].map(row).concat()
    );
    let harness = on_device(&page, json!([[{"click": "Archive (7302 Crate)"}], [{"stop": "done"}]]));
    finish(&harness, "Archive parcel 7302");
    harness.new_conversation();
    assert_eq!((harness.run("Archive parcel 7309"), title(&harness)), (RunState::Failed, json!("Gone: 7302")));
    assert_has(&harness.panel.error().unwrap(), "“7309” was not found");
    review(&harness, "small-not-found");
}

#[test]
fn a_suggestion_and_a_calendar_are_worked_by_code() {
    let page = "<label>Port <input id=port oninput=\"ports.hidden = false\"></label>
        <ul id=ports role=listbox hidden onclick=\"port.value = event.target.innerText; ports.hidden = true\"><li role=option>Oban, Scotland<li role=option>Obanazawa, Japan</ul>
        <label>Day <input id=day readonly onclick=\"grid.hidden = false\"></label>
        <div id=grid hidden><button onclick=\"month.innerText = 'April 2031'\">Next</button><p id=month>March 2031</p>
        <p onclick=\"day.value = event.target.innerText + ' ' + month.innerText; grid.hidden = true\"><button>1</button><button>2</button></p></div>
        <button onclick=\"document.title = port.value + ' ' + day.value\">Save</button>";
    let harness = on_device(
        page,
        json!([[{"set": "Port", "to": "Oban"}, {"set": "Day", "to": "2031-04-02"}, {"click": "Save"}]]),
    );
    finish(&harness, "Set the port to Oban in Scotland and the day to 2031-04-02");
    assert_eq!(title(&harness), "Oban, Scotland 2 April 2031");
}

#[test]
fn the_cloud_takes_over_what_the_device_cannot_confirm() {
    let nano = small(json!([[{"click": "Nothing"}], [{"stop": "done"}], [{"stop": "done"}]]));
    let harness = Harness::builder().nano(nano).cloud(follow(json!([click("Count")]))).start();
    show(&harness, "/page.html", &format!("{COUNTER}<button>Nothing</button>"));
    finish(&harness, "Add one");
    assert_eq!((title(&harness), harness.panel.chip().unwrap()), (json!("1"), "cloud".into()));
}

#[test]
fn a_password_that_a_small_model_types_is_kept_nowhere() {
    let shop = Django::start().unwrap();
    let steps = json!([{"set": "Username", "to": django::USER}, {"set": "Password", "to": "{{password_1}}"}, {"click": "Log in"}]);
    let harness = Harness::builder().nano(small(json!([steps, [{"stop": "done"}]]))).start();
    harness.visit(&shop.url("/admin/"));
    assert_eq!(
        harness.run(&format!("Log in as {} with the password {}", django::USER, django::PASSWORD)),
        RunState::Waiting
    );
    assert_eq!(press(&harness, "allow-once"), RunState::Done);
    harness.last_run();
    assert_lacks(&json!(harness.stored("state")).to_string(), django::PASSWORD);
}

#[test]
fn a_list_that_listens_for_its_buttons_is_no_control_and_a_card_is_known_by_its_heading() {
    let card = |name| {
        format!(
            "<div><h3>{name}</h3><p><span>Moored at the north pontoon until June</span> <button>Renew</button></p></div>"
        )
    };
    let page = format!(
        "<section onclick=\"document.title = event.target.closest('div').firstChild.innerText\">{}</section>",
        ["Heron", "Puffin"].map(card).concat()
    );
    let harness = on_device(&page, json!([[{"click": "Renew (Puffin Moored at the north pontoon…)"}]]));
    finish(&harness, "I need the berth for longer, can you extend Puffin?");
    assert_eq!(title(&harness), "Puffin");
    assert_eq!(harness.nano.requests()[0].prompt.rsplit("<page>").next().unwrap().matches("button \"").count(), 1);
}

#[test]
fn tabs_are_searched_in_code_and_the_best_is_opened_again() {
    let tab = |name| {
        format!(
            "<button role=tab onclick=\"for (const p of document.querySelectorAll('p')) p.hidden = p.id != '{name}'; for (const t of this.parentNode.children) t.ariaSelected = t == this\">{name}</button>"
        )
    };
    let page = format!(
        "<div role=tablist>{}</div><p id=Crew>Nobody yet<p id=Gear hidden><label><input type=checkbox onchange=\"document.title = 'lit'\"> Lantern</label>
        <p id=Log hidden><label><input type=checkbox> Keep a log</label>",
        ["Crew", "Gear", "Log"].map(tab).concat()
    );
    let harness = on_device(&page, json!([[{"set": "Lantern", "to": "on"}]]));
    finish(&harness, "Switch on the lantern");
    assert_eq!((title(&harness), harness.panel.steps().unwrap().len()), (json!("lit"), 4));
}
