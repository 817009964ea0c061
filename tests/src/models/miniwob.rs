//! Navigators for ten MiniWoB++ tasks. They are stateless: each action follows from the one prompt.

use super::{Control, Observation, done, give_up, navigator};
use crate::Model;
use regex::Regex;
use serde_json::{Value, json};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

type Solver = fn(&Observation) -> Option<Value>;

pub const SOLVERS: [(&str, Solver); 10] = [
    ("book-flight", book_flight),
    ("email-inbox-forward", forward_email),
    ("use-autocomplete", autocomplete),
    ("choose-date", choose_date),
    ("login-user-popup", log_in),
    ("search-engine", search),
    ("click-checkboxes", tick),
    ("choose-list", choose),
    ("click-tab-2", find_link),
    ("enter-date", enter_date),
];

pub fn solver(task: &str) -> Model {
    let (_, solve) = *SOLVERS.iter().find(|(name, _)| *name == task).expect("the task has a solver");
    navigator(move |sight| solve(sight).unwrap_or_else(|| give_up("The view lacks what I need.")))
}

fn parts<const N: usize>(pattern: &str, text: &str) -> Option<[String; N]> {
    let found = Regex::new(pattern).unwrap().captures(text)?;
    Some(std::array::from_fn(|at| found.get(at + 1).map_or("", |part| part.as_str()).to_owned()))
}

fn just_clicked(sight: &Observation, start: &str) -> Option<Value> {
    let step = sight.last_step();
    (step.starts_with(&format!("click \"{start}")) && !step.contains("FAILED")).then(|| done("Done."))
}

fn submit(sight: &Observation) -> Option<Value> {
    just_clicked(sight, "Submit").or_else(|| Some(sight.named("Submit")?.click()))
}

fn suggestion(sight: &Observation, fits: impl Fn(&str) -> bool) -> Option<Value> {
    Some(sight.controls.iter().find(|control| control.role != "textbox" && fits(&control.name))?.click())
}

/// The next click towards `mm/dd/yyyy` in a calendar.
fn pick_date(sight: &Observation, field: &Control, date: &str) -> Option<Value> {
    let [month, day, year] = parts(r"(\d+)/0?(\d+)/(\d+)", date)?;
    let Some([shown, shown_year]) = sight.lines.iter().find_map(|line| parts(r"^([A-Z][a-z]+)\s(\d{4})$", line)) else {
        return Some(field.click());
    };
    let shown = (shown_year, MONTHS.iter().position(|name| *name == shown)? + 1);
    let name = ["Next", &day, "Prev"][(shown.cmp(&(year, month.parse().ok()?)) as i32 + 1) as usize];
    Some(sight.named(name)?.click())
}

fn book_flight(sight: &Observation) -> Option<Value> {
    let [best, from, to, date] = parts(r"the (\w+) one-way flight from: (.*) to: (.*) on (.*)\.", &sight.task)?;
    let flights: Vec<_> = sight.controls.iter().filter(|control| control.name.starts_with("Book flight for")).collect();
    let cost = |flight: &&Control| -> Option<u32> {
        if best == "cheapest" {
            return parts::<1>(r"\$(\d+)", &flight.name)?[0].parse().ok();
        }
        let [hours, minutes] =
            sight.lines[..flight.line].iter().rev().find_map(|line| parts(r"(\d+)h (\d+)m", line))?;
        Some(hours.parse::<u32>().ok()? * 60 + minutes.parse::<u32>().ok()?)
    };
    if let Some(flight) = flights.into_iter().min_by_key(cost) {
        return just_clicked(sight, "Book flight").or(Some(flight.click()));
    }
    for (name, place) in [("From:", from), ("To:", to)] {
        let place = if place.len() == 3 && place == place.to_uppercase() { format!("({place})") } else { place };
        if sight.last_step().starts_with(&format!("type \"{place}\" into \"{name}")) {
            return suggestion(sight, |name| name.contains(&place));
        }
        if let Some(field) = sight.named(name).filter(|field| field.value.is_empty()) {
            return Some(field.fill(&place));
        }
    }
    match sight.named("Departure Date") {
        Some(field) if field.value == date => Some(sight.named("Search")?.click()),
        field => pick_date(sight, field.unwrap_or(&Control::default()), &date),
    }
}

fn forward_email(sight: &Observation) -> Option<Value> {
    let [sender, receiver] = parts(r"email by (\w+) and forward that email to (\w+)", &sight.task)?;
    let starting = |start: &str| Some(sight.controls.iter().find(|control| control.name.starts_with(start))?.click());
    just_clicked(sight, "send").or_else(|| match sight.with_role("textbox").first() {
        Some(to) if to.value != receiver => Some(to.fill(&receiver)),
        Some(_) => starting("send"),
        None => starting("Forward").or_else(|| starting(&format!("{sender} "))),
    })
}

fn autocomplete(sight: &Observation) -> Option<Value> {
    let [start, end] = parts(r#"starts with "(.*?)"(?: and ends with "(.*?)")?"#, &sight.task)?;
    match sight.step_count {
        0 => Some(sight.controls.first()?.fill(&start)),
        1 => suggestion(sight, |name| name.starts_with(&start) && name.ends_with(&end)),
        _ => submit(sight),
    }
}

fn choose_date(sight: &Observation) -> Option<Value> {
    let [date] = parts(r"Select (\S+)", &sight.task)?;
    let field = sight.named("Date:")?;
    if field.value == date { submit(sight) } else { pick_date(sight, field, &date) }
}

fn enter_date(sight: &Observation) -> Option<Value> {
    let [month, day, year] = parts(r"(\d+)/(\d+)/(\d+)", &sight.task)?;
    let field = sight.controls.first()?;
    if field.value.is_empty() { Some(field.fill(&format!("{year}-{month}-{day}"))) } else { submit(sight) }
}

fn log_in(sight: &Observation) -> Option<Value> {
    let [user, password] = parts(r#"username "(.*?)" and the password "(.*?)""#, &sight.task)?;
    if let Some(cancel) = sight.named("Cancel") {
        return Some(cancel.click());
    }
    let user = sight.named("Username").filter(|field| field.value != user).map(|field| field.fill(&user));
    let password = sight.named("Password").filter(|field| !field.is("filled")).map(|field| field.fill(&password));
    just_clicked(sight, "OK").or(user).or(password).or_else(|| Some(sight.named("OK")?.click()))
}

fn search(sight: &Observation) -> Option<Value> {
    let [query, position] = parts(r#"enter "(.*?)" and .* the (\d)"#, &sight.task)?;
    let position = position.parse::<usize>().ok()? - 1;
    let results: Vec<_> =
        sight.with_role("link").into_iter().filter(|link| link.name.starts_with(char::is_alphabetic)).collect();
    match sight.step_count {
        0 => Some(sight.controls.first()?.fill(&query)),
        1 => Some(sight.named("Search")?.click()),
        2 if position >= 3 => Some(sight.named(&(position / 3 + 1).to_string())?.click()),
        _ => just_clicked(sight, &query).or_else(|| Some(results.get(position % 3)?.click())),
    }
}

fn tick(sight: &Observation) -> Option<Value> {
    let [wanted] = parts("Select (.*) and click", &sight.task)?;
    let boxes = wanted.split(", ").filter_map(|name| sight.named(name));
    boxes.into_iter().find(|control| !control.is("checked")).map(Control::click).or_else(|| submit(sight))
}

fn choose(sight: &Observation) -> Option<Value> {
    let [option] = parts("Select (.*) from the list", &sight.task)?;
    let list = sight.controls.first()?;
    if list.value == option {
        submit(sight)
    } else {
        Some(json!({"do": "select", "ref": list.reference, "option": option}))
    }
}

fn find_link(sight: &Observation) -> Option<Value> {
    let [word] = parts(r#"the link "(.*)"\."#, &sight.task)?;
    let next_tab = || Some(sight.with_role("tab").into_iter().skip_while(|tab| !tab.is("selected")).nth(1)?.click());
    just_clicked(sight, &format!("{word}\"")).or(sight.named(&word).map(Control::click)).or_else(next_tab)
}
