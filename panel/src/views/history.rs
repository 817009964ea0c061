//! Past conversations, to reopen or delete.

use super::controls::{Icon, button, group, icon_button, live, name_of, nothing, paragraph};
use crate::dom;
use crate::panel::{Panel, Screen};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{Command, ConversationSummary};

pub fn history(panel: Panel) -> AnyView {
    let list = panel.select(|state| state.history.clone());
    let remark = move || match list.with(|list| list.as_ref().map(Vec::len)) {
        None => paragraph("hint", t("loading")),
        Some(0) => paragraph("hint", t("history_empty")),
        Some(_) => nothing(),
    };
    // A row is drawn from its summary once, so the key covers what can change.
    let rows = view! {
        <ul class="rows">
            <For
                each=move || list.get().unwrap_or_default()
                key=|summary: &ConversationSummary| (summary.id.clone(), summary.updated_at, name_of(summary.state))
                children=move |summary: ConversationSummary| row(panel, summary)
            />
        </ul>
    };
    super::screen(panel, "history", t("history"), vec![live(remark), rows.into_any()])
}

fn row(panel: Panel, summary: ConversationSummary) -> AnyView {
    let ConversationSummary { id, title, updated_at, state } = summary;
    let id = StoredValue::new(id);
    let confirming = RwSignal::new(false);
    let open = move || {
        panel.following.set_value(true);
        panel.send(Command::Open { conversation: Some(id.get_value()) });
        panel.show(Screen::Conversation);
    };
    let ask = move || {
        confirming.update(|confirming| *confirming = !*confirming);
        dom::focus_soon("li:focus-within [data-do=keep]");
    };
    let keep = move || {
        confirming.set(false);
        dom::focus_soon(".screen h2");
    };
    let delete = move || {
        let conversation = id.get_value();
        panel.state.update(|state| state.history.iter_mut().for_each(|list| list.retain(|row| row.id != conversation)));
        panel.send(Command::DeleteConversation { conversation });
        dom::focus_soon(".screen h2");
    };
    let confirmation = move || {
        confirming.get().then(|| {
            let sure = button("confirm-delete", "danger", t("history_delete_confirm"), delete);
            group("actions", vec![sure, button("keep", "", t("history_keep"), keep)])
        })
    };
    let delete_button = icon_button("delete", Icon::Trash, tf("delete_named", &[&title]), ask);
    let when = format!("{} · {}", word("state", state), dom::date_time(updated_at));
    view! {
        <li>
            <button type="button" class="entry" data-do="open" on:click=move |_| open()>
                <span class="title">{title}</span>
                <span class="hint">{when}</span>
            </button>
            {delete_button}
            {confirmation}
        </li>
    }
    .into_any()
}
