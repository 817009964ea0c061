//! The exit gate. Whatever sends text off the device takes a [`Cleared`], and only the gate makes one.

use crate::SiteRules;
use protocol::{
    Labelled, LedgerEntry, Millis, ModelError, ModelErrorKind, Purpose, RunId, Settings, Usage, bridge::Payload,
};

pub struct Gate<L>(pub L);

/// Where the gate's entries are kept.
#[expect(async_fn_in_trait, reason = "callers are generic, so they see whether the real future is Send")]
pub trait Ledger {
    type Receipt;

    async fn write(&self, entry: LedgerEntry) -> Result<Self::Receipt, String>;
    /// Adds the recipient's token count to an entry.
    async fn complete(&self, receipt: Self::Receipt, usage: Usage);
    async fn calls(&self, run: Option<&RunId>) -> Calls;
}

/// The entries written so far.
#[derive(Debug, Clone, Copy, Default)]
pub struct Calls {
    pub in_run: u32,
    pub today: u32,
}

/// The recipient and the purpose of outgoing data.
pub struct Departure<'a> {
    pub run: Option<&'a RunId>,
    pub at: Millis,
    pub recipient: &'a str,
    pub purpose: Purpose,
    pub reason: Option<ModelErrorKind>,
}

/// Something that can leave the device and say exactly what it holds.
pub trait Outbound {
    fn text(&self) -> String;
    fn images(&self) -> Vec<String>;
}

/// Outgoing data that the gate has checked and recorded in the ledger.
pub struct Cleared<T>(T);

impl<T> Cleared<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<L: Ledger> Gate<L> {
    /// Checks the labels against the site rules and the count against the caps, then writes the ledger. The entry
    /// is written first, so nothing can leave unrecorded.
    pub async fn pass<T: Outbound>(
        &self,
        settings: &Settings,
        departure: Departure<'_>,
        parcel: Labelled<T>,
    ) -> Result<(Cleared<T>, L::Receipt), ModelError> {
        may_leave(settings, &parcel.sources)?;
        let calls = self.0.calls(departure.run).await;
        if calls.in_run >= settings.max_cloud_calls_per_run {
            return Err(ModelErrorKind::RunCap.into());
        }
        if calls.today >= settings.max_cloud_calls_per_day {
            return Err(ModelErrorKind::DailyCap.into());
        }
        self.pass_uncapped(settings, departure, parcel).await
    }

    /// [`Self::pass`] for a recipient that is not a model, and so does not count towards the caps.
    pub async fn pass_uncapped<T: Outbound>(
        &self,
        settings: &Settings,
        departure: Departure<'_>,
        parcel: Labelled<T>,
    ) -> Result<(Cleared<T>, L::Receipt), ModelError> {
        may_leave(settings, &parcel.sources)?;
        let entry = LedgerEntry {
            extent: None,
            run: departure.run.cloned(),
            at: departure.at,
            recipient: departure.recipient.to_owned(),
            purpose: departure.purpose,
            reason: departure.reason,
            sources: parcel.sources,
            text: parcel.value.text(),
            images: parcel.value.images(),
            usage: None,
        };
        let receipt = self.0.write(entry).await.map_err(|cause| ModelError::new(ModelErrorKind::LedgerFull, cause))?;
        Ok((Cleared(parcel.value), receipt))
    }
}

/// Refuses what a site rule keeps on the device.
pub fn may_leave(settings: &Settings, sources: &protocol::Sources) -> Result<(), ModelError> {
    let kept = SiteRules::new(&settings.site_rules).first_kept(sources);
    kept.map_or(Ok(()), |origin| Err(ModelError::new(ModelErrorKind::KeptOnDevice, origin)))
}

impl Outbound for Payload {
    fn text(&self) -> String {
        let turns = self.history.iter().map(|turn| turn.text.clone());
        let schema = self.schema.iter().map(ToString::to_string);
        let parts: Vec<_> =
            self.system.clone().into_iter().chain(turns).chain([self.prompt.clone()]).chain(schema).collect();
        parts.join("\n\n")
    }

    fn images(&self) -> Vec<String> {
        let images = self.history.iter().flat_map(|turn| &turn.images).chain(&self.images);
        images.map(|image| format!("data:{};base64,{}", image.mime_type, image.data)).collect()
    }
}
