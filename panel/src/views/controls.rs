//! Small pieces of markup that many views share. Handlers are boxed so that each piece is compiled once.

use crate::words::word;
use leptos::html::Input;
use leptos::prelude::*;
use protocol::{ModelError, Provider, RouteError, VariantArray};
use web_sys::File;

#[derive(Clone, Copy)]
pub enum Icon {
    Attach,
    Back,
    Bolt,
    Chevron,
    Close,
    Copy,
    Download,
    Edit,
    History,
    Mention,
    More,
    New,
    Picture,
    Pin,
    Quote,
    Retry,
    Search,
    Send,
    Settings,
    Stop,
    Tab,
    Trash,
}

pub fn icon(icon: Icon) -> AnyView {
    let outline = match icon {
        Icon::Attach => "M20 11.5l-8 8a5 5 0 0 1-7-7l8.5-8.5a3.3 3.3 0 0 1 4.7 4.7L10 17a1.7 1.7 0 0 1-2.4-2.4L15 7",
        Icon::Back => "M19 12H5m6-6l-6 6 6 6",
        Icon::Bolt => "M13 3L5 13.5h6L10.5 21 19 10.5h-6z",
        Icon::Chevron => "M9 6l6 6-6 6",
        Icon::Close => "M6 6l12 12M18 6L6 18",
        Icon::Copy => "M9 9h11v11H9zM15 9V4H4v11h5",
        Icon::Download => "M12 4v11m-5-5l5 5 5-5M5 20h14",
        Icon::Edit => "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
        Icon::History => "M3.5 12a8.5 8.5 0 1 0 2.6-6.1L3.5 8.5M3.5 4v4.5H8m4-1V12l3 2",
        Icon::Mention => "M12 8.5a3.5 3.5 0 1 0 .01 0M15.5 8.5V13a2.5 2.5 0 0 0 5 0v-1a8.5 8.5 0 1 0-3.4 6.8",
        Icon::More => "M5 11.3a.7.7 0 1 0 .01 0M12 11.3a.7.7 0 1 0 .01 0M19 11.3a.7.7 0 1 0 .01 0",
        Icon::New => "M12 5v14M5 12h14",
        Icon::Picture => "M4 5h16v14H4zM4 16l5-5 7 8m-2.5-3l2.5-2.5 4 4M15.5 9h.01",
        Icon::Pin => "M9 4h6v6l3 4H6l3-4zM12 14v7M8 4h8",
        Icon::Quote => "M5 5v14M10 7h9M10 12h9M10 17h5",
        Icon::Retry => "M20 12a8 8 0 1 1-2.4-5.7L20 8.5M20 4v4.5h-4.5",
        Icon::Search => "M10.5 4a6.5 6.5 0 1 0 .01 0M15.5 15.5L20 20",
        Icon::Send => "M12 19V5m-6 6l6-6 6 6",
        Icon::Settings => "M4 7h9m5 0h2M4 17h2m5 0h9M15.5 4.5a2.5 2.5 0 1 0 .01 0M8.5 14.5a2.5 2.5 0 1 0 .01 0",
        Icon::Stop => "M7 7h10v10H7z",
        Icon::Tab => "M6 5h12a2 2 0 0 1 2 2v10a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2zM4 10h16",
        Icon::Trash => "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5m4-5v5",
    };
    view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=outline></path></svg> }.into_any()
}

/// `action` becomes `data-do`, and `class` is `primary`, `quiet` or nothing.
pub fn button(action: &'static str, class: &'static str, label: String, on_click: impl Fn() + 'static) -> AnyView {
    any_button(action, class, None, label.into_any(), Box::new(on_click))
}

pub fn icon_button(action: &'static str, shape: Icon, label: String, on_click: impl Fn() + 'static) -> AnyView {
    any_button(action, "round", Some(label), icon(shape), Box::new(on_click))
}

/// `label` names a button whose content does not.
pub fn any_button(
    action: &'static str,
    class: &'static str,
    label: Option<String>,
    content: AnyView,
    on_click: Box<dyn Fn()>,
) -> AnyView {
    let tooltip = label.clone();
    view! {
        <button type="button" class=class data-do=action aria-label=label title=tooltip on:click=move |_| on_click()>
            {content}
        </button>
    }
    .into_any()
}

/// A button that is on or off, as one side of a switch is.
pub fn toggle_button(action: &'static str, label: String, is_on: Signal<bool>, on_click: Box<dyn Fn()>) -> AnyView {
    let pressed = move || is_on.get().to_string();
    view! { <button type="button" data-do=action aria-pressed=pressed on:click=move |_| on_click()>{label}</button> }
        .into_any()
}

pub fn disclosure(class: &'static str, summary: String, is_open: bool, content: Vec<AnyView>) -> AnyView {
    view! { <details class=class open=is_open><summary>{summary}</summary>{content}</details> }.into_any()
}

pub fn span(class: &'static str, text: String) -> AnyView {
    view! { <span class=class>{text}</span> }.into_any()
}

pub fn group(class: &'static str, content: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{content}</div> }.into_any()
}

pub fn paragraph(class: &'static str, text: String) -> AnyView {
    view! { <p class=class>{text}</p> }.into_any()
}

/// A paragraph that is left out when it has no text.
pub fn aside(class: &'static str, text: String) -> AnyView {
    (!text.is_empty()).then(|| paragraph(class, text)).into_any()
}

/// A part that is drawn again when a signal that it reads changes.
pub fn live(draw: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    let draw: Box<dyn Fn() -> AnyView + Send + Sync> = Box::new(draw);
    draw.into_any()
}

pub fn nothing() -> AnyView {
    ().into_any()
}

pub fn card(title: String, content: Vec<AnyView>) -> AnyView {
    view! { <section class="card"><h3>{title}</h3> {content}</section> }.into_any()
}

/// A card that shows only its title until it is opened.
pub fn fold(title: String, content: Vec<AnyView>) -> AnyView {
    view! { <details class="fold"><summary>{title}</summary>{group("stack", content)}</details> }.into_any()
}

/// Names and their values. A pair without a value is left out.
pub fn facts(pairs: Vec<(String, String)>) -> AnyView {
    let row = |(name, value): (String, String)| view! { <div><dt>{name}</dt><dd>{value}</dd></div> };
    let rows = pairs.into_iter().filter(|(_, value)| !value.is_empty()).map(row).collect::<Vec<_>>();
    view! { <dl class="facts">{rows}</dl> }.into_any()
}

/// A progress bar under its label.
pub fn meter(label: String, done: usize, total: usize) -> AnyView {
    let (done, total) = (done.to_string(), total.to_string());
    view! { <label class="field"><span>{label}</span><progress max=total value=done></progress></label> }.into_any()
}

pub fn provider_dot(provider: Provider) -> AnyView {
    let name: &'static str = provider.into();
    let label = word("by", provider);
    let tooltip = label.clone();
    view! { <span class="dot" data-by=name role="img" aria-label=label title=tooltip></span> }.into_any()
}

/// What went wrong, what to do about it, and the service's own words.
pub fn failure(failure: &ModelError) -> AnyView {
    group(
        "failure",
        vec![
            paragraph("message", word("failure", failure.kind)),
            paragraph("remedy", word("failure_remedy", failure.kind)),
            aside("detail", failure.detail.clone()),
        ],
    )
}

pub fn route_failure(route: &RouteError) -> AnyView {
    group("route", vec![paragraph("eyebrow", word("provider", route.provider)), failure(&route.failure)])
}

pub fn external_link(address: String, content: AnyView) -> AnyView {
    let tooltip = address.clone();
    view! { <a href=address title=tooltip target="_blank" rel="noopener noreferrer">{content}</a> }.into_any()
}

pub fn form(action: &'static str, label: String, fields: Vec<AnyView>, on_submit: Box<dyn Fn()>) -> AnyView {
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        on_submit();
    };
    view! {
        <form class="fields" on:submit=submit>
            {fields}
            <button type="submit" class="primary" data-do=action>{label}</button>
        </form>
    }
    .into_any()
}

/// A field of a [`form`]. `kind` is the input's type.
pub fn input(name: &'static str, kind: &'static str, label: String, value: RwSignal<String>) -> AnyView {
    view! {
        <label class="field">
            <span>{label}</span>
            <input
                type=kind
                name=name
                autocomplete="off"
                spellcheck="false"
                prop:value=move || value.get()
                on:input=move |event| value.set(event_target_value(&event))
            />
        </label>
    }
    .into_any()
}

/// A box of several lines. It is read-only when there is nobody to tell of a change.
pub fn text_area(
    name: &'static str,
    label: String,
    text: Signal<String>,
    on_input: Option<Box<dyn Fn(String)>>,
) -> AnyView {
    let is_fixed = on_input.is_none();
    let value = move || text.try_get().unwrap_or_default();
    let typed = move |event: web_sys::Event| {
        if let Some(on_input) = &on_input {
            on_input(event_target_value(&event));
        }
    };
    view! {
        <label class="field">
            <span>{label}</span>
            <textarea name=name spellcheck="false" readonly=is_fixed prop:value=value on:input=typed></textarea>
        </label>
    }
    .into_any()
}

/// It shows `is_on` and nothing else, so a change that is refused, or not yet confirmed, does not seem to be made.
pub fn checkbox(
    name: &'static str,
    value: String,
    label: String,
    is_on: Memo<bool>,
    on_change: Box<dyn Fn(bool)>,
) -> AnyView {
    let checked = move || is_on.try_get().unwrap_or_default();
    let change = move |event: web_sys::Event| {
        let input = event_target::<web_sys::HtmlInputElement>(&event);
        on_change(input.checked());
        input.set_checked(untrack(checked));
    };
    view! {
        <label class="field inline">
            <span>{label}</span>
            <input type="checkbox" name=name value=value prop:checked=checked on:change=change />
        </label>
    }
    .into_any()
}

/// Each variant's name and label, for a [`choice`].
pub fn variants<T: VariantArray + Copy + Into<&'static str>>(prefix: &str) -> Vec<(String, String)> {
    T::VARIANTS.iter().map(|&variant| (name_of(variant), word(prefix, variant))).collect()
}

pub fn name_of(variant: impl Into<&'static str>) -> String {
    let name: &'static str = variant.into();
    name.to_owned()
}

pub fn choice(
    name: &'static str,
    label: String,
    options: Vec<(String, String)>,
    current: Memo<String>,
    on_change: Box<dyn Fn(String)>,
) -> AnyView {
    let option = |(value, label): (String, String)| {
        let own = value.clone();
        let is_current = move || current.with(|current| *current == own);
        view! { <option value=value prop:selected=is_current>{label}</option> }
    };
    let options = options.into_iter().map(option).collect::<Vec<_>>();
    view! {
        <label class="field">
            <span>{label}</span>
            <select name=name on:change=move |event| on_change(event_target_value(&event))>{options}</select>
        </label>
    }
    .into_any()
}

/// A hidden input for files, and the way to open its dialog. `accept` lists extensions, or is empty for any file.
pub fn file_input(accept: &'static str, multiple: bool, take: Box<dyn Fn(Vec<File>)>) -> (AnyView, Callback<()>) {
    let element = NodeRef::<Input>::new();
    let open = Callback::new(move |_: ()| element.get_untracked().iter().for_each(|input| input.click()));
    let chosen = move |event: web_sys::Event| {
        let input = event_target::<web_sys::HtmlInputElement>(&event);
        take(crate::dom::files(input.files()));
        // Choosing the same file again would otherwise fire no event.
        input.set_value("");
    };
    let input =
        view! { <input type="file" accept=accept multiple=multiple hidden=true node_ref=element on:change=chosen /> };
    (input.into_any(), open)
}

/// [`file_input`] for one file.
pub fn one_file_input(accept: &'static str, take: impl Fn(File) + 'static) -> (AnyView, Callback<()>) {
    file_input(accept, false, Box::new(move |mut files| files.pop().into_iter().for_each(&take)))
}
