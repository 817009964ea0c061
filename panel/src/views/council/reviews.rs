//! What a council has written: the answers, the reviews with the key to their letters, and the ranking.

use super::{member_name, members};
use crate::views::controls::{aside, button, disclosure, group, nothing, paragraph};
use crate::views::message::part;
use crate::views::prose;
use crate::views::row::Row;
use crate::words::{t, tf};
use leptos::prelude::*;
use protocol::{
    AssistantMessage, Command, LibraryCommand, Member, RunState, Seat, SeatState, Standing, Table, answer_label,
};

pub fn papers(row: Row) -> [AnyView; 4] {
    [
        part(row, |old, new| are_same(old, new, |member| &member.answer), answers),
        part(row, |old, new| are_same(old, new, |member| &member.review), reviews),
        part(row, |old, new| standings(old) == standings(new), ranking),
        part(row, |old, new| old.state == new.state && old.council == new.council, foot),
    ]
}

fn are_same(old: &AssistantMessage, new: &AssistantMessage, seat: fn(&Member) -> &Seat) -> bool {
    members(old).iter().map(seat).eq(members(new).iter().map(seat))
}

fn standings(answer: &AssistantMessage) -> &[Standing] {
    answer.council.as_ref().map(|council| council.ranking.as_slice()).unwrap_or_default()
}

fn answers(_: Row, answer: &AssistantMessage) -> AnyView {
    let done = members(answer).iter().filter(|member| member.answer.state == SeatState::Done);
    let papers = done.map(|member| paper(&member.name, String::new(), &member.answer.text));
    review_list("papers answers", t("council_answers"), papers.collect())
}

fn reviews(_: Row, answer: &AssistantMessage) -> AnyView {
    let review = |member: &Member| {
        let letter = |(place, other): (usize, &usize)| {
            tf("council_letter", &[&answer_label(place).to_string(), &member_name(answer, *other)])
        };
        let mut key: Vec<String> = member.shown.iter().enumerate().map(letter).collect();
        key.extend(member.ballot.is_empty().then(|| t("council_no_ballot")));
        paper(&member.name, key.join(" · "), &member.review.text)
    };
    let done = members(answer).iter().filter(|member| member.review.state == SeatState::Done);
    review_list("papers reviews", t("council_reviews"), done.map(review).collect())
}

fn paper(name: &str, key: String, text: &str) -> AnyView {
    group("paper", vec![paragraph("eyebrow", name.to_owned()), aside("hint key", key), prose::markdown(text)])
}

fn review_list(class: &'static str, title: String, papers: Vec<AnyView>) -> AnyView {
    match papers.len() {
        0 => nothing(),
        count => disclosure(class, tf("council_counted", &[&title, &count.to_string()]), false, papers),
    }
}

fn ranking(_: Row, answer: &AssistantMessage) -> AnyView {
    let cells = |standing: &Standing| {
        vec![member_name(answer, standing.member), standing.score.to_string(), standing.votes.to_string()]
    };
    let rows: Vec<Vec<String>> = standings(answer).iter().map(cells).collect();
    if rows.is_empty() {
        return nothing();
    }
    let columns = vec![t("council_ranking"), t("council_score"), t("council_votes")];
    prose::table("ranking", &Table::new(columns, rows), usize::MAX)
}

fn foot(row: Row, answer: &AssistantMessage) -> AnyView {
    let Some(council) = &answer.council else { return nothing() };
    let mut notes: Vec<String> = Vec::new();
    for former in council.former_chairs.iter().map(|former| tf("council_former", &[&member_name(answer, *former)])) {
        if !notes.contains(&former) {
            notes.push(former);
        }
    }
    let is_unranked = |at: &usize| {
        council.members[*at].answer.state == SeatState::Done && council.ranking.iter().all(|it| it.member != *at)
    };
    let unranked = (0..council.members.len())
        .filter(is_unranked)
        .filter(|_| answer.state == RunState::Done && !council.ranking.is_empty());
    notes.extend(unranked.map(|at| tf("council_unranked", &[&member_name(answer, at)])));
    let chair = council.chair.filter(|_| council.verdict.state == SeatState::Done && !council.verdict.pasted);
    notes.extend(chair.map(|chair| tf("council_chaired", &[&member_name(answer, chair)])));
    let conversation = answer.conversation.clone();
    let export = move || {
        row.shell.send(Command::Library(LibraryCommand::ExportConversation { conversation: conversation.clone() }));
    };
    let exporting = match answer.state {
        RunState::Running => nothing(),
        _ => button("export-council", "quiet", t("library_export_markdown"), export),
    };
    group("council-foot", vec![aside("hint chair", notes.join(" ")), exporting])
}
