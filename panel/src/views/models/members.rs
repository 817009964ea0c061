//! The council's settings: its members and its chair.

use crate::choices::Choices;
use crate::store::Store;
use crate::views::controls::{card, checkbox, form, group, input, live, nothing, paragraph};
use crate::views::settings::fields::one_of;
use crate::words::{t, tf};
use leptos::prelude::*;
use protocol::{COUNCIL_SIZE, Choice, Settings};

const MAX_NAME_BYTES: usize = 100;

pub fn members(choices: Choices) -> AnyView {
    let settings = choices.settings;
    let members = settings.select(|settings| settings.council_members.clone());
    let candidates: Memo<Vec<(String, String)>> = Memo::new(move |_| {
        let mut options =
            vec![(Choice::Nano.to_string(), t("picker_nano")), (Choice::Cloud(None).to_string(), t("picker_cloud"))];
        choices.offer(&mut options, &members.get());
        options
    });
    let candidate = move |(model, label): (String, String)| {
        let (own, value) = (Choice::parse(&model), model.clone());
        let is_member = Memo::new(move |_| members.read().contains(&own));
        let change = move |is_in: bool| {
            seat(settings, &Choice::parse(&model), is_in);
        };
        checkbox("member", value, label, is_member, Box::new(change))
    };
    let chair = move || {
        let mut options = candidates.get();
        options.retain(|(model, _)| members.read().contains(&Choice::parse(model)));
        options.insert(0, (Choice::Auto.to_string(), t("council_chair_ranked")));
        one_of(settings, "councilChair", t("council_chair"), options, |settings| settings.council_chair.to_string())
    };
    // Fewer than two is allowed for a moment, so that one member can be swapped for another in either order.
    let shortfall = move || match members.read().len() < *COUNCIL_SIZE.start() {
        true => paragraph("warning", t("council_too_few")),
        false => nothing(),
    };
    let content = vec![
        paragraph("hint", t("council_hint")),
        live(move || group("members", candidates.get().into_iter().map(candidate).collect())),
        live(shortfall),
        by_name(settings),
        live(chair),
    ];
    card(t("council"), content)
}

fn by_name(settings: Store<Settings>) -> AnyView {
    let typed = RwSignal::new(String::new());
    let add = move || {
        let name = typed.get_untracked().trim().to_owned();
        if !is_model_name(&name) {
            return settings.shell.warn(t("council_error_name"), String::new());
        }
        // The model in the settings is the one that "cloud" stands for, and it cannot be a member twice.
        let is_usual = settings.read_untracked().model == name;
        if seat(settings, &Choice::Cloud((!is_usual).then_some(name)), true) {
            typed.set(String::new());
        }
    };
    let fields = vec![input("memberName", "text", t("council_member_name"), typed)];
    form("add-member", t("council_add_member"), fields, Box::new(add))
}

fn is_model_name(name: &str) -> bool {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._/".contains(&byte));
    is_plain && name.len() <= MAX_NAME_BYTES && matches!(Choice::parse(name), Choice::Cloud(Some(_)))
}

/// Puts a model on the council or takes it off. Tells whether there was room.
fn seat(settings: Store<Settings>, model: &Choice, is_in: bool) -> bool {
    let mut members = settings.read_untracked().council_members.clone();
    members.retain(|member| member != model);
    if is_in && members.len() >= *COUNCIL_SIZE.end() {
        settings.shell.warn(tf("council_error_full", &[&COUNCIL_SIZE.end().to_string()]), String::new());
        return false;
    }
    members.extend(is_in.then(|| model.to_owned()));
    settings.shell.notice.set(None);
    // The next box may be ticked before this change has come back through storage.
    settings.update(|settings| settings.council_members.clone_from(&members));
    settings.shell.change_setting("councilMembers", serde_json::json!(members));
    if !is_in && settings.read_untracked().council_chair == *model {
        settings.shell.change_setting("councilChair", "".into());
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_gemini_models_name_can_be_added() {
        assert!(is_model_name("gemini-3.5-pro"));
        for name in ["", "auto", "council", "nano", "agent:1", "browser:claude", "two words", &"x".repeat(101)] {
            assert!(!is_model_name(name), "{name}");
        }
    }
}
