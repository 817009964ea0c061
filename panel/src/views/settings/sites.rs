//! What holds for one site only: its rules and its secrets.

use crate::dom;
use crate::shell::Shell;
use crate::store::Store;
use crate::views::controls::{Icon, choice, fold, form, icon_button, input, live, name_of, paragraph, variants};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{Allowance, Command, Credential, Rule, Secret, Settings, SiteRule, VariantArray};
use serde_json::json;

pub fn rules(settings: Store<Settings>) -> AnyView {
    let rules = settings.select(|settings| settings.site_rules.clone());
    let site = RwSignal::new(String::new());
    let rule = RwSignal::new(Rule::OnDeviceOnly);
    // The field is emptied only once the rule is stored, so a refused one can be corrected.
    let adding = StoredValue::new(false);
    Effect::new(move |_| {
        let _ = rules.get();
        if adding.get_value() {
            adding.set_value(false);
            site.set(String::new());
        }
    });
    let entry = move |shown: SiteRule| {
        let (name, detail) = (shown.site.clone(), word("rule", shown.rule));
        let remove = move || {
            let kept: Vec<_> = rules.get_untracked().into_iter().filter(|other| *other != shown).collect();
            settings.shell.change_setting("siteRules", json!(kept));
            dom::focus_soon("input[name=ruleSite]");
        };
        let remove = icon_button("remove-rule", Icon::Trash, tf("remove_named", &[&name]), remove);
        row(name, detail, remove)
    };
    let choose = move |name: String| {
        if let Some(chosen) = Rule::VARIANTS.iter().find(|rule| name_of(**rule) == name) {
            rule.set(*chosen);
        }
    };
    let add = move || {
        adding.set_value(true);
        settings.shell.request(Command::AddSiteRule { site: site.get_untracked(), rule: rule.get_untracked() });
    };
    let chosen = Memo::new(move |_| name_of(rule.get()));
    let fields = vec![
        input("ruleSite", "text", t("site_label"), site),
        choice("rule", t("rules_rule"), variants::<Rule>("rule"), chosen, Box::new(choose)),
    ];
    let content = vec![
        paragraph("hint", t("rules_hint")),
        live(move || list("rows site-rules", rules.get().into_iter().map(entry).collect())),
        allowances(settings),
        form("add-rule", t("rules_add"), fields, Box::new(add)),
    ];
    fold(t("settings_rules"), content)
}

/// What "Always" on a card has allowed.
fn allowances(settings: Store<Settings>) -> AnyView {
    let all = settings.select(|settings| settings.always_allowed.clone());
    let entry = move |shown: Allowance| {
        let (name, detail) = (shown.site.clone(), tf("rules_always", &[&word("kind", shown.risk)]));
        let remove = move || {
            let kept: Vec<_> = all.get_untracked().into_iter().filter(|other| *other != shown).collect();
            settings.shell.change_setting("alwaysAllowed", json!(kept));
            dom::focus_soon("input[name=ruleSite]");
        };
        let remove = icon_button("remove-allowance", Icon::Trash, tf("remove_named", &[&name]), remove);
        row(name, detail, remove)
    };
    live(move || list("rows allowances", all.get().into_iter().map(entry).collect()))
}

pub fn secrets(shell: Shell, secrets: RwSignal<Vec<(String, String)>>) -> AnyView {
    let [name, site, value] = [String::new(), String::new(), String::new()].map(RwSignal::<String>::new);
    let adding = StoredValue::new(false);
    Effect::new(move |_| {
        let _ = secrets.get();
        if adding.get_value() {
            adding.set_value(false);
            for field in [name, site, value] {
                field.set(String::new());
            }
        }
    });
    let entry = move |(name, site): (String, String)| {
        let (placeholder, detail) = (format!("{{{{{name}}}}}"), site.clone());
        let remove = icon_button("delete-secret", Icon::Trash, tf("delete_named", &[&name]), move || {
            shell.send(Command::DeleteSecret { name: name.clone(), site: site.clone() });
            dom::focus_soon("input[name=secretName]");
        });
        row(placeholder, detail, remove)
    };
    let add = move || {
        adding.set_value(true);
        shell.request(Command::AddSecret(Secret {
            name: name.get_untracked().trim().to_owned(),
            site: site.get_untracked(),
            value: Credential(value.get_untracked()),
        }));
    };
    let fields = vec![
        input("secretName", "text", t("secrets_name"), name),
        input("secretSite", "text", t("site_label"), site),
        input("secretValue", "password", t("secrets_value"), value),
    ];
    let content = vec![
        paragraph("hint", t("secrets_hint")),
        live(move || list("rows secrets", secrets.get().into_iter().map(entry).collect())),
        form("add-secret", t("secrets_add"), fields, Box::new(add)),
    ];
    fold(t("settings_secrets"), content)
}

fn list(class: &'static str, rows: Vec<AnyView>) -> AnyView {
    let is_empty = rows.is_empty();
    view! { <ul class=class hidden=is_empty>{rows}</ul> }.into_any()
}

fn row(title: String, detail: String, remove: AnyView) -> AnyView {
    view! {
        <li>
            <div class="entry"><span class="title">{title}</span><span class="hint">{detail}</span></div>
            {remove}
        </li>
    }
    .into_any()
}
