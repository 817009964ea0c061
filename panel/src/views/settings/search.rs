//! Chrome's optional `search` permission, which lets a task use the user's search engine.

use crate::dom;
use crate::views::controls::checkbox;
use crate::words::t;
use chrome::permissions;
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

const PERMISSION: &str = "search";
/// Chrome does not tell a permission that was given up from one that was never asked for.
const DECLINED_KEY: &str = "searchDeclined";

pub fn switch() -> AnyView {
    let is_granted = RwSignal::new(false);
    let look = move |wish: Option<bool>| {
        spawn_local(async move {
            if let Some(is_wanted) = wish {
                dom::remember(DECLINED_KEY, &(!is_wanted).to_string());
                permissions::set(PERMISSION, is_wanted).await;
            }
            let _ = is_granted.try_set(permissions::has(PERMISSION).await);
        });
    };
    look(None);
    let is_on = Memo::new(move |_| is_granted.get());
    checkbox("search", String::new(), t("setting_search"), is_on, Box::new(move |is_wanted| look(Some(is_wanted))))
}

/// Asks for the permission unless the user has switched it off. Call it from a click or a key press.
pub fn request_search() {
    if dom::recall(DECLINED_KEY) != "true" {
        spawn_local(permissions::set(PERMISSION, true));
    }
}
