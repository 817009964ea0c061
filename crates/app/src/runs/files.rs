//! A run's files: those that the user attached, those that it downloads, and a PDF in its tab.

use super::{RunJob, files_key};
use crate::{App, Browser, CaptureRequest, Platform, Result};
use agent::page::Page;
use hybrid_client::Route;
use protocol::{Attachment, Capture, CaptureId, Labelled, MAX_FILES, Source, TabId, WindowId};

impl<P: Platform> App<P> {
    async fn files_of(&self, job: &RunJob) -> Vec<Attachment> {
        self.store.value(&files_key(&job.conversation())).await.ok().flatten().unwrap_or_default()
    }

    pub(super) async fn attached_file(&self, job: &RunJob, name: &str) -> Option<Attachment> {
        self.files_of(job).await.into_iter().find(|file| file.name == name)
    }

    /// Fetches what the run has just downloaded, and reads the files that it has no text of.
    pub(super) async fn bring_files(&self, job: &RunJob, browser: &dyn Browser) {
        let download = job.run.borrow().wanted_download();
        if let Some((download, tab)) = download.zip(job.tab()) {
            let kept = async {
                let mut files = self.files_of(job).await;
                files.retain(|file| file.name != download.name);
                if files.len() >= 2 * MAX_FILES {
                    return Err(format!("a task holds at most {} files", 2 * MAX_FILES));
                }
                files.push(browser.fetch_file(tab, &download).await?);
                self.store
                    .set_value(&files_key(&job.conversation()), Some(&files))
                    .await
                    .map_err(|error| error.to_string())
            };
            let kept = kept.await;
            job.run.borrow_mut().downloaded(kept);
        }
        loop {
            let Some(name) = job.run.borrow().unread_file() else { break };
            let text = match self.attached_file(job, &name).await {
                Some(file) if !file.mime_type.starts_with("image/") && job.run.borrow().view().replay.is_none() => {
                    self.capture_file(&file, CaptureId::default()).await.map(whole_text).map_err(|error| error.detail)
                }
                _ => Err(format!("The file {name} can be uploaded, but not read.")),
            };
            job.run.borrow_mut().read_file(&name, text);
        }
    }

    /// Puts the text of a PDF into its page. It is read once for each document.
    pub(super) async fn show_pdf(&self, job: &RunJob, tab: TabId, page: &mut Page, browser: &dyn Browser) {
        if job.pdf.borrow().0 != page.document() {
            let (id, route) = (CaptureId::default(), Route::Auto);
            let request = CaptureRequest { id, run: None, route, earlier: None, refresh: false, progress: &|_| {} };
            match browser.capture(Source::Tab { tab }, &request).await {
                Ok(capture) => drop(job.pdf.replace((page.document().to_owned(), whole_text(capture)))),
                Err(error) => return job.run.borrow_mut().remark(&error.detail),
            }
        }
        page.show_text(&job.pdf.borrow().1);
    }

    /// The tabs and files whose pills the window shows, for its next task. A picture stays for the next question.
    pub(super) async fn attached_documents(&self, window: WindowId) -> Result<Vec<(CaptureId, (String, Labelled))>> {
        let mut documents = Vec::new();
        for summary in self.clients.state(window).unwrap_or_default().context {
            let capture = self.await_attachment(&summary).await?;
            if capture.image.is_none() {
                let (title, sources) = (capture.summary.title.clone(), capture.sources.clone());
                documents.push((summary.id, (title, Labelled::new(whole_text(capture), sources))));
            }
        }
        Ok(documents)
    }
}

/// The text, and a line for whatever of the source it lacks.
fn whole_text(Capture { mut text, summary, .. }: Capture) -> String {
    if !summary.unread_pages.is_empty() {
        text += &format!("\n(These pages are pictures, and were not read: {:?})", summary.unread_pages);
    }
    text
}
