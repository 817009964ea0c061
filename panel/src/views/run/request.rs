//! The card of a run that waits for the user. It never takes the focus, so a stray Enter approves nothing.

use super::{Run, approval};
use crate::views::controls::{button, group, paragraph};
use crate::views::prose;
use crate::words::{Tense, t};
use leptos::prelude::*;
use protocol::{ActionSummary, Command, Need, RunState, UserReply, UserRequest};

pub fn request(run: Run) -> AnyView {
    let request = run.field(|view| view.request.clone().filter(|_| view.state == RunState::Waiting));
    // Keyed, so that a new request gets new buttons and inherits neither the focus nor a half-made click.
    view! {
        <For
            each=move || request.get()
            key=|request: &UserRequest| request.id
            children=move |request: UserRequest| card(run, request)
        />
    }
    .into_any()
}

fn card(run: Run, request: UserRequest) -> AnyView {
    let id = request.id;
    let reply = |action: &'static str, class: &'static str, label: String, reply: UserReply| {
        button(action, class, label, move || {
            run.send(Command::Reply { run: run.id(), request: id, reply: reply.clone() })
        })
    };
    let (need, title, content) = match request.need {
        Need::Approval(card) => {
            let choices = approval::choices(&card, run.view.with_untracked(|view| view.replay.is_some()));
            let buttons = choices.into_iter().map(|(action, class, label, answer)| reply(action, class, label, answer));
            let mut content = approval::description(&card);
            content.push(group("actions", buttons.collect()));
            ("approval", t("request_approval"), content)
        }
        Need::Answer { question } => {
            let content = vec![paragraph("question", question), paragraph("hint", t("request_answer_hint"))];
            ("answer", t("request_answer"), content)
        }
        Need::Handover { captcha } => {
            let text = if captcha { t("request_captcha") } else { t("request_second_factor") };
            let done = reply("done", "primary", t("handover_done"), UserReply::Done);
            ("handover", t("request_handover"), vec![paragraph("question", text), group("actions", vec![done])])
        }
        Need::Uncertain { summary } => {
            let buttons = vec![
                reply("done", "", t("uncertain_done"), UserReply::Done),
                reply("not-done", "", t("uncertain_not_done"), UserReply::NotDone),
            ];
            let content =
                vec![action(&summary), paragraph("hint", t("request_uncertain_hint")), group("actions", buttons)];
            ("uncertain", t("request_uncertain"), content)
        }
    };
    let label = title.clone();
    view! { <section class="request" data-need=need aria-label=label><h3>{title}</h3>{content}</section> }.into_any()
}

fn action(summary: &ActionSummary) -> AnyView {
    let sentence = prose::summary(summary, Tense::Will, usize::MAX);
    view! { <p class="deed">{sentence}</p> }.into_any()
}
