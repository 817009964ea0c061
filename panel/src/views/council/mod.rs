//! A council's card, inside its answer: how each member is getting on, then what they wrote and how they ranked it.

mod reviews;
mod seat;

use super::controls::{group, live, nothing, paragraph};
use super::message::current;
use super::row::Row;
use crate::words::t;
use leptos::prelude::*;
use protocol::{AssistantMessage, Council, Member, SeatId, SeatState};

/// It is built once for its members, so that a change to one seat leaves what is typed in another alone.
pub fn card(row: Row) -> AnyView {
    let names: Memo<Vec<String>> =
        Memo::new(move |_| members(&current(row)).iter().map(|member| member.name.clone()).collect());
    live(move || {
        let names = names.get();
        if names.is_empty() {
            return nothing();
        }
        let stage = |title: String, id: fn(usize) -> SeatId| {
            let mut content = vec![paragraph("eyebrow", title.clone())];
            content
                .extend(names.iter().enumerate().map(|(at, name)| seat::seat(row, id(at), format!("{title}: {name}"))));
            group("stage", content)
        };
        let verdict = seat::seat(row, SeatId::Verdict, t("council_verdict"));
        let mut content = vec![
            stage(t("council_answers"), SeatId::Answer),
            stage(t("council_reviews"), SeatId::Review),
            group("stage", vec![paragraph("eyebrow", t("council_verdict")), verdict]),
        ];
        content.extend(reviews::papers(row));
        group("council", content)
    })
}

/// Whether its seats now show its progress.
pub fn has_begun(council: &Council) -> bool {
    council.members.iter().any(|member| member.answer.state != SeatState::Waiting)
}

/// Why a council has failed, when no model's failure says so.
pub fn shortfall(council: &Council) -> Option<String> {
    let has_answer = council.members.iter().any(|member| member.answer.state == SeatState::Done);
    has_begun(council).then(|| if has_answer { t("council_no_chair") } else { t("council_no_member") })
}

fn members(answer: &AssistantMessage) -> &[Member] {
    answer.council.as_ref().map(|council| council.members.as_slice()).unwrap_or_default()
}

fn member_name(answer: &AssistantMessage, member: usize) -> String {
    members(answer).get(member).map(|member| member.name.clone()).unwrap_or_default()
}
