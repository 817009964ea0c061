//! One member's work in one stage, and the user's commands for it.

use super::{member_name, members};
use crate::dom;
use crate::views::controls::{button, group, live, name_of, nothing, provider_dot, span, toggle_button};
use crate::views::message::current;
use crate::views::models::{failed_route, paste_form};
use crate::views::row::{self, Row};
use crate::words::{t, word};
use leptos::prelude::*;
use protocol::{AssistantMessage, Command, RouteError, RunState, Seat, SeatId, SeatOrder, SeatState};

/// All that a seat's line shows.
#[derive(PartialEq)]
struct Shown {
    name: String,
    seat: Seat,
    /// It will not move on by itself: the council has stopped, or it is the review of a member with no answer.
    is_idle: bool,
}

pub fn seat(row: Row, id: SeatId, label: String) -> AnyView {
    let shown: Memo<Shown> = Memo::new(move |_| read(&current(row), id));
    let failures: Memo<Vec<RouteError>> = Memo::new(move |_| {
        shown.with(|shown| if shown.seat.state == SeatState::Failed { shown.seat.failures.clone() } else { Vec::new() })
    });
    let (is_pasting, typed) = (RwSignal::new(false), RwSignal::new(String::new()));
    // The box is emptied only once its text is the seat's, so a refusal loses nothing.
    Effect::new(move |_| {
        if shown.with(|shown| shown.seat.pasted && shown.seat.text == typed.get_untracked().trim()) {
            is_pasting.set(false);
            typed.set(String::new());
        }
    });
    let paste = move |text: String| order(row, id, SeatOrder::Paste(text));
    let content = vec![
        live(move || shown.with(|shown| line(row, id, shown, is_pasting))),
        live(move || failures.get().iter().map(|route| failed_route(row, route)).collect::<Vec<_>>().into_any()),
        live(move || if is_pasting.get() { paste_form(row.shell, typed, Box::new(paste)) } else { nothing() }),
    ];
    let (key, state) = (key(id), move || shown.with(|shown| name_of(shown.seat.state)));
    view! { <div class="seat" role="group" aria-label=label data-seat=key data-state=state>{content}</div> }.into_any()
}

fn key(id: SeatId) -> String {
    match id {
        SeatId::Answer(member) => format!("answer-{member}"),
        SeatId::Review(member) => format!("review-{member}"),
        SeatId::Verdict => "verdict".to_owned(),
    }
}

fn read(answer: &AssistantMessage, id: SeatId) -> Shown {
    let council = answer.council.as_deref();
    let member = match id {
        SeatId::Answer(member) | SeatId::Review(member) => Some(member),
        SeatId::Verdict => council.and_then(|council| council.chair),
    };
    let is_out = |at: usize| {
        members(answer)
            .get(at)
            .is_some_and(|member| matches!(member.answer.state, SeatState::Failed | SeatState::Skipped))
    };
    let seat = council.and_then(|council| council.seat(id)).cloned().unwrap_or_default();
    let has_no_turn = seat.state == SeatState::Waiting && matches!(id, SeatId::Review(at) if is_out(at));
    Shown {
        name: member.map_or_else(|| t("council_chair_ranked"), |member| member_name(answer, member)),
        seat,
        is_idle: answer.state != RunState::Running || has_no_turn,
    }
}

fn line(row: Row, id: SeatId, shown: &Shown, is_pasting: RwSignal<bool>) -> AnyView {
    let Shown { name, seat, is_idle } = shown;
    let state = match (seat.state, *is_idle) {
        (SeatState::Waiting, true) => span("state", t("seat_not_asked")),
        (SeatState::Working, true) => span("state", t("seat_interrupted")),
        (SeatState::Working, false) => span("state busy", word("seat_state", seat.state)),
        _ => span("state", word("seat_state", seat.state)),
    };
    let mut about = vec![seat.provider.map_or_else(nothing, provider_dot), span("name", name.clone()), state];
    about.extend(seat.condensed.then(|| span("mark condensed", t("seat_condensed"))));
    about.extend(seat.pasted.then(|| span("mark pasted", t("seat_pasted"))));

    let (can_retry, can_skip, can_paste) = match seat.state {
        SeatState::Waiting => (false, false, false),
        SeatState::Working => (*is_idle, true, true),
        SeatState::Done => (true, false, false),
        // A chair that is still shown as failed had nobody to hand over to.
        SeatState::Failed => (true, id != SeatId::Verdict, true),
        SeatState::Skipped => (true, false, true),
    };
    let order_button = |action: &'static str, label: String, wish: SeatOrder| {
        button(action, "quiet", label, move || {
            order(row, id, wish.clone());
            row.shell.draft.focus();
        })
    };
    let toggle = move || {
        is_pasting.update(|is_pasting| *is_pasting = !*is_pasting);
        dom::focus_soon(&format!("[id='{}'] [data-seat={}] > form textarea", row::anchor(&row.id()), key(id)));
    };
    // Each command has a place of its own, so that a button never turns into another under the pointer or the focus.
    let orders = vec![
        if can_retry { order_button("seat-retry", t("seat_retry"), SeatOrder::Retry) } else { nothing() },
        if can_skip { order_button("seat-skip", t("seat_skip"), SeatOrder::Skip) } else { nothing() },
        // A box that is open when the member answers after all must still be closable.
        match can_paste || is_pasting.get() {
            true => toggle_button("seat-paste", t("seat_paste"), is_pasting.into(), Box::new(toggle)),
            false => nothing(),
        },
    ];
    group("seat-line", vec![group("about", about), group("orders", orders)])
}

fn order(row: Row, seat: SeatId, order: SeatOrder) {
    row.shell.request(Command::Seat { answer: row.id(), seat, order });
}
