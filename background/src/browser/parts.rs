//! Entry points of the browser's work that loads on first use.

use super::ChromeBrowser;
use crate::capture::Capturer;
use crate::driver::{Driver, DriverError};
use agent::page::Page;
use agent::{Depth, Effect, Outcome};
use app::{CaptureRequest, TabError};
use futures::future::LocalBoxFuture;
use protocol::{Attachment, Capture, CommandError, Source, TabId, WindowId};
use wasm_split_helpers::wasm_split;

type Perform = for<'a> fn(
    &'a ChromeBrowser,
    Effect,
    WindowId,
    Option<Attachment>,
) -> LocalBoxFuture<'a, Result<Outcome, TabError>>;
type Take =
    for<'a> fn(&'a Capturer, Source, &'a CaptureRequest<'a>) -> LocalBoxFuture<'a, Result<Capture, CommandError>>;

#[wasm_split(runs)]
pub fn look() -> for<'a> fn(&'a Driver, TabId, Depth) -> LocalBoxFuture<'a, Result<Page, DriverError>> {
    |driver, tab, depth| Box::pin(driver.look_at_depth(tab, depth))
}

#[wasm_split(runs)]
pub fn perform() -> Perform {
    |browser, effect, window, file| Box::pin(browser.carry_out(effect, window, file))
}

#[wasm_split(chat)]
pub fn capture() -> Take {
    |capturer, source, request| Box::pin(capturer.capture(source, request))
}
