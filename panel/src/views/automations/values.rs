//! The form that asks for a routine's or a workflow's values before it starts.

use crate::routines::{self, Form, RoutinesState};
use crate::store::Store;
use crate::views::controls::{button, card, form, group, input};
use crate::words::t;
use leptos::prelude::*;
use protocol::{Parameter, Values};

pub fn values(routines: Store<RoutinesState>, Form { startable, values }: Form) -> AnyView {
    let begin = |parameter: &Parameter| {
        (parameter.name.clone(), RwSignal::new(values.get(&parameter.name).unwrap_or(&parameter.default).clone()))
    };
    let typed: Vec<(String, RwSignal<String>)> = startable.parameters.iter().map(begin).collect();
    let mut fields: Vec<AnyView> =
        typed.iter().map(|(name, value)| input("value", "text", name.clone(), *value)).collect();
    fields.push(button("cancel-form", "", t("library_cancel"), move || {
        routines.update(|state| state.form = None);
        routines::focus_row();
    }));
    let title = startable.name.clone();
    let submit = move || {
        let mut values = Values::new();
        for (name, value) in &typed {
            values.insert(name.clone(), value.get_untracked());
        }
        let sent = Form { startable: startable.clone(), values: values.clone() };
        routines.update(|state| (state.form, state.sent_form) = (None, Some(sent)));
        routines::start(routines.shell, startable.clone(), values);
    };
    group("editor routine-values", vec![card(title, vec![form("start", t("routine_run"), fields, Box::new(submit))])])
}
