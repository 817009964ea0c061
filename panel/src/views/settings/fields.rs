//! Controls that each show and change one setting. `field` is its name in storage, and the control's `name`.

use crate::store::Store;
use crate::views::controls::choice;
use leptos::prelude::*;
use protocol::Settings;
use std::ops::RangeInclusive;
use web_sys::HtmlInputElement;

pub fn one_of(
    settings: Store<Settings>,
    field: &'static str,
    label: String,
    options: Vec<(String, String)>,
    read: fn(&Settings) -> String,
) -> AnyView {
    let change = move |value: String| settings.shell.change_setting(field, value.into());
    choice(field, label, options, settings.select(read), Box::new(change))
}

pub fn text(settings: Store<Settings>, field: &'static str, label: String, read: fn(&Settings) -> String) -> AnyView {
    let value = settings.select(read);
    let change =
        move |event: web_sys::Event| settings.shell.change_setting(field, event_target_value(&event).trim().into());
    view! {
        <label class="field">
            <span>{label}</span>
            <input type="text" name=field autocomplete="off" prop:value=move || value.get() on:change=change />
        </label>
    }
    .into_any()
}

pub fn number(
    settings: Store<Settings>,
    field: &'static str,
    label: String,
    range: RangeInclusive<u32>,
    read: fn(&Settings) -> u32,
) -> AnyView {
    let value = settings.select(read);
    let (least, most) = range.into_inner();
    let change = move |event: web_sys::Event| {
        let input = event_target::<HtmlInputElement>(&event);
        let typed = input.value_as_number();
        let number = if typed.is_nan() { value.get_untracked() } else { (typed as u32).clamp(least, most) };
        input.set_value(&number.to_string());
        settings.shell.change_setting(field, number.into());
    };
    view! {
        <label class="field inline">
            <span>{label}</span>
            <input
                type="number"
                name=field
                min=least.to_string()
                max=most.to_string()
                prop:value=move || value.get().to_string()
                on:change=change
            />
        </label>
    }
    .into_any()
}

pub fn switch(settings: Store<Settings>, field: &'static str, label: String, read: fn(&Settings) -> bool) -> AnyView {
    let value = settings.select(read);
    let change = move |event: web_sys::Event| settings.shell.change_setting(field, event_target_checked(&event).into());
    view! {
        <label class="field inline">
            <span>{label}</span>
            <input type="checkbox" name=field prop:checked=move || value.get() on:change=change />
        </label>
    }
    .into_any()
}
