//! Tells writes from the requests that are known to be harmless: reads, telemetry and polling. Any other is a write.

use super::consequence::{Expectation, Nature};
use super::request::{FORGERY_TOKENS, Outline, Request, identifier_words};
use protocol::Risk;
use text::words::is_in;

/// An operation whose name begins or ends with one of these reads.
const READS: &str = "search msearch query queries get fetch find lookup suggest suggestions autocomplete typeahead preview validate \
    calculate calc estimate availability results render markup markdown translate count browse more diff history \
    summary overview statistics \
    buscar busca busqueda calcular simular previa suche suchen berechnen vorschau recherche rechercher calculer apercu \
    pesquisa pesquisar cerca ricerca calcola anteprima zoek zoeken berekenen abfrage disponibilidad \
    disponibilidade disponibilite disponibilita";
/// These read only at the start of a longer name, as in `listOrders`.
const READ_VERBS: &str = "list load read check show describe cargar carregar carica listar consulta consultar";
const PAGING: &str = "page offset limit cursor q query search term keyword keywords since after before";
/// With a number for their value, these ask for a part of a list.
const POSITIONS: &str = "page paged pageno pagenum pagenumber pageindex pagesize perpage offset start skip limit \
    pagina seite";
const VIEW_SETTINGS: &str = "sort sortby order orderby direction dir filter filters size pagesize perpage first start \
    category lang locale jsonrpc method operationname t ts timestamp";
const TELEMETRY: &str = "analytics telemetry beacon metrics rum pixel collect track tracking impression impressions \
    pageview pageviews vitals envelope csp clickstream qoe";
/// These name telemetry only along with a body that describes an event, since a calendar has events too.
const LOGS: &str = "event events log logs logging stats stat batch e t";
const INTERACTIONS: &str =
    "click clicks clicked tap view viewed pageview impression scroll hover focus interaction track page";
const EVENT_FIELDS: &str = "event events eventname eventtype evt ev e en";
const CLICKS: &str = "click clicked tap impression pageview";
const APPOINTMENT_FIELDS: &str = "start end starts ends date summary attendees location";
const TRACKERS: &str = "analytics telemetry metrics doubleclick sentry segment mixpanel amplitude hotjar clarity \
    datadoghq newrelic posthog plausible googletagmanager";
/// What a page sends to stay signed in and up to date.
const KEEP_ALIVE: &str = "heartbeat keepalive alive ping presence poll polling longpoll typing refresh csrf";
/// These are polled, but also written to, so they count only when no input came just before.
const POLLED: &str = "notifications unread updates status sync feed inbox counts changes state badge consent";

/// The kind of write that `request` is, or `None` if it is harmless. `unprompted` has the shapes of the requests that
/// the page sent without any input.
pub fn write_risk(request: &Request, expected: Expectation, unprompted: &[u64]) -> Option<Risk> {
    let outline = Outline::of(request);
    let (verb, method) = (outline.verb(), request.method.as_str());
    let is_loading = request.is_after_load || (request.is_after_shift && expected.nature == Nature::Link);
    let by_control = expected.risk.filter(|risk| !is_loading && *risk != Risk::Save);
    match method {
        "HEAD" | "OPTIONS" => return None,
        "GET" => {
            let is_confirmed = !request.is_navigation && request.is_prompt && verb.is_some() && verb == by_control;
            let is_guarded = !request.is_navigation
                && request.is_prompt
                && !is_loading
                && matches!(expected.nature, Nature::Unknown | Nature::Saves)
                && outline.fields.len() > 1
                && outline.fields.iter().any(|(name, _)| is_in(FORGERY_TOKENS, name))
                && !is_read(request, &outline);
            let by_token = is_guarded.then(|| by_control.unwrap_or(Risk::Save));
            return outline.order().or(verb.filter(|_| is_confirmed)).or(by_token);
        }
        _ => {}
    }
    let is_post = method == "POST";
    let is_harmless = match expected.nature {
        _ if is_background(request, &outline) && method != "DELETE" => true,
        _ if outline.is_mutation.is_some() => outline.is_mutation == Some(false),
        Nature::Trivial if !is_loading => {
            let is_grave = outline.path_verb().is_some_and(|risk| risk != Risk::Save);
            is_post && !is_grave && (request.is_navigation || outline.kind().is_none())
        }
        _ if !is_post || verb.is_some() => false,
        Nature::Saves if request.is_prompt && !is_loading => unprompted.contains(&outline.shape(method)),
        _ if is_read(request, &outline) || unprompted.contains(&outline.shape(method)) => true,
        _ if is_loading => !request.is_navigation,
        nature => nature == Nature::Reads,
    };
    let by_request = if method == "DELETE" { Some(Risk::Delete) } else { outline.kind() };
    // A nearby price is only a hint, so a verb in the request takes precedence.
    let named = by_request.filter(|risk| *risk == Risk::Delete || verb == Some(*risk));
    (!is_harmless).then(|| named.or(by_control).or(by_request).unwrap_or(Risk::Save))
}

fn is_read(request: &Request, outline: &Outline) -> bool {
    let is_named = |name: &[String]| match name {
        [verb, rest @ ..] if is_in(READ_VERBS, verb) => {
            rest.first().map_or(verb == "list", |next| !is_in("in out off", next))
        }
        [verb, ..] if is_in("clear empty", verb) => false,
        _ => name.first().into_iter().chain(name.last()).any(|word| is_in(READS, word)),
    };
    let names = || outline.fields.iter().map(|(name, _)| name.as_str());
    let is_rpc_id = |name: &str| name == "id" && names().any(|name| name == "jsonrpc");
    let is_only_paging = names().all(|name| is_in(PAGING, name) || is_in(VIEW_SETTINGS, name) || is_rpc_id(name));
    let is_polled = !request.is_prompt && outline.names().flatten().any(|word| is_in(POLLED, word));
    // A write may carry the page to come back to, but it also names an item or brings some text.
    let is_position = |(name, value): &(String, String)| is_in(POSITIONS, name) && value.parse::<u16>().is_ok();
    let is_content =
        |(name, value): &(String, String)| name.ends_with("id") || name.ends_with("ids") || value.contains(' ');
    let is_listing = !request.is_navigation
        && outline.fields.iter().any(is_position)
        && !outline.fields.iter().any(is_content)
        && !outline.acts_on_item()
        && outline.kind() != Some(Risk::Delete);
    // ASP.NET's grids page and sort by posting the whole form back.
    let is_grid_move = |(name, value): &(String, String)| {
        name == "eventargument" && ["Page$", "Sort$"].iter().any(|start| value.starts_with(start))
    };
    is_listing
        || outline.fields.iter().any(is_grid_move)
        || outline.names().any(is_named)
        || outline.path.iter().any(|words| words == &["search"])
        || (is_only_paging && (is_polled || names().any(|name| is_in(PAGING, name))))
}

fn is_background(request: &Request, outline: &Outline) -> bool {
    if request.content_type == "text/ping" {
        return true;
    }
    let says = |words: &[String], list: &str| words.iter().any(|word| is_in(list, word));
    let has_field = |names: &str| outline.fields.iter().any(|(name, _)| is_in(names, name));
    let reports = |names: &str, list: &str| {
        let mut values = outline.fields.iter().filter(|(name, value)| is_in(names, name) && value.len() <= 40);
        values.any(|(_, value)| says(&identifier_words(value), list))
    };
    let is_interaction = reports(EVENT_FIELDS, INTERACTIONS) || reports("type t", CLICKS);
    let has_event = (has_field(EVENT_FIELDS) || has_field("u referrer")) && !has_field(APPOINTMENT_FIELDS);
    let is_event = is_interaction || has_event || reports("name action kind", CLICKS) || outline.body_fields == 0;
    let (path, labels) = (outline.path.concat(), identifier_words(&outline.host));
    let is_upkeep = |word: &str| is_in(KEEP_ALIVE, word) || (word == "token" && says(&path, "auth oauth session"));
    let is_named = |name: &[String]| match name {
        [.., last] if request.method != "POST" => is_in("heartbeat keepalive presence", last),
        [verb, thing] if is_in("track log record", verb) => is_in("event events click view impression metrics", thing),
        [.., last] => is_in(TELEMETRY, last) || is_upkeep(last) || (is_in(LOGS, last) && is_event),
        [] => false,
    };
    let is_post = request.method == "POST";
    let is_under_telemetry = is_post && is_event && (says(&path, TELEMETRY) || says(&labels, TRACKERS));
    let reports_click = is_post && is_interaction && outline.kind().is_none() && outline.verb().is_none();
    // Analytics counters put all their data in the address, or are named like a tracking pixel.
    let is_counter = request.is_beacon
        && ((outline.body_fields == 0 && outline.fields.len() > 2) || says(outline.last(), "gif"))
        && outline.verb().is_none();
    let has_named_operation = outline.operations.iter().any(|name| is_named(name)) && outline.verb().is_none();
    outline.path_verb().is_none()
        && !says(&path, "payment payments invoice invoices billing")
        && !request.is_navigation
        && (is_named(outline.last()) || has_named_operation || is_under_telemetry || reports_click || is_counter)
}
