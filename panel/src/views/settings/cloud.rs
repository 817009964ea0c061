//! The cloud's settings: the endpoint, its credentials and the model.

use super::fields::{one_of, text};
use crate::store::Store;
use crate::views::controls::{
    aside, button, failure, fold, form, group, input, live, name_of, nothing, paragraph, variants,
};
use crate::views::key_form::key_form;
use crate::views::models::server_status_text;
use crate::views::setup::cloud_disclosure;
use crate::words::t;
use chrome::{BrowserClock, Fetch};
use hybrid_client::gemini::{Gemini, ModelInfo};
use leptos::prelude::*;
use protocol::{CloudEndpoint, Credential, Firebase, Mode, ModelError, Settings};
use serde_json::json;
use wasm_bindgen_futures::spawn_local;

pub fn cloud(settings: Store<Settings>) -> AnyView {
    let endpoint = settings.select(|settings| settings.cloud_endpoint);
    let through_server = settings.select(|settings| match settings.cloud_route() {
        CloudEndpoint::Server => server_status_text(settings),
        CloudEndpoint::Gemini | CloudEndpoint::Firebase => String::new(),
    });
    let options = variants::<CloudEndpoint>("endpoint");
    let content = vec![
        cloud_disclosure(),
        one_of(settings, "cloudEndpoint", t("setting_endpoint"), options, |settings| name_of(settings.cloud_endpoint)),
        live(move || match endpoint.get() {
            CloudEndpoint::Gemini => gemini(settings),
            CloudEndpoint::Firebase => firebase(settings),
            CloudEndpoint::Server => nothing(),
        }),
        live(move || aside("availability", through_server.get())),
    ];
    fold(t("setup_cloud_title"), content)
}

fn gemini(settings: Store<Settings>) -> AnyView {
    let has_key = settings.select(|settings| !settings.gemini_api_key.as_key().is_empty());
    let saved = move || {
        if !has_key.get() {
            return nothing();
        }
        let remove = button("remove-key", "quiet", t("key_remove"), move || {
            settings.shell.change_setting("geminiApiKey", "".into())
        });
        group("spread", vec![paragraph("good", t("key_saved")), remove])
    };
    group("stack", vec![live(saved), key_form(settings.shell), models(settings)])
}

/// The models that the key can use, or a plain field when they cannot be listed.
fn models(settings: Store<Settings>) -> AnyView {
    let listed = RwSignal::new(None::<Result<Vec<ModelInfo>, ModelError>>);
    let current = settings.select(|settings| settings.model.clone());
    // On-device-only means not one request to the cloud, not even for this list.
    let usable_key = settings.select(|settings| {
        let key = &settings.gemini_api_key;
        (settings.mode != Mode::OnlyOnDevice && !key.as_key().is_empty()).then(|| key.clone())
    });
    Effect::new(move |_| {
        let Some(key) = usable_key.get() else { return listed.set(None) };
        spawn_local(async move {
            let models = Gemini::new(Fetch, BrowserClock).list_models(&key).await;
            if usable_key.try_get_untracked().flatten() == Some(key) {
                let _ = listed.try_set(Some(models));
            }
        });
    });
    live(move || match listed.get() {
        None => model_field(settings),
        Some(Err(cause)) => group("stack", vec![model_field(settings), failure(&cause)]),
        Some(Ok(models)) => {
            let mut options: Vec<_> = models.into_iter().map(|model| (model.id, model.name)).collect();
            let current = current.get_untracked();
            if !options.iter().any(|(id, _)| *id == current) {
                options.insert(0, (current.clone(), current));
            }
            one_of(settings, "model", t("setting_model"), options, |settings| settings.model.clone())
        }
    })
}

fn model_field(settings: Store<Settings>) -> AnyView {
    text(settings, "model", t("setting_model"), |settings| settings.model.clone())
}

fn firebase(settings: Store<Settings>) -> AnyView {
    let stored = settings.select(|settings| settings.firebase.clone());
    let Firebase { project_id, app_id, api_key, app_check_debug_token } = stored.get_untracked();
    let [project, app, key, token] =
        [project_id, app_id, api_key.0, app_check_debug_token.0].map(RwSignal::<String>::new);
    let typed = move || Firebase {
        project_id: project.get().trim().to_owned(),
        app_id: app.get().trim().to_owned(),
        api_key: Credential(key.get()),
        app_check_debug_token: Credential(token.get()),
    };
    let fields = vec![
        input("projectId", "text", t("firebase_project"), project),
        input("appId", "text", t("firebase_app"), app),
        input("apiKey", "password", t("firebase_key"), key),
        input("appCheckDebugToken", "password", t("firebase_token"), token),
    ];
    let save = move || settings.shell.change_setting("firebase", json!(untrack(typed)));
    let saved = move || {
        let is_saved = stored.get() == typed() && typed() != Firebase::default();
        if is_saved { paragraph("good", t("saved")) } else { nothing() }
    };
    group("stack", vec![form("save-firebase", t("save"), fields, Box::new(save)), live(saved), model_field(settings)])
}
