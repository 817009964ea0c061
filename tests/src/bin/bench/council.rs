//! A long council of four chat sites, once with kills and a closed tab, and once against its members' own time.

use crate::report::Report;
use anyhow::{Result, anyhow};
use shannon_tests::council;
use std::time::Duration;

/// The slowest members of the three stages take `seconds` in all.
pub fn measure(report: &mut Report, seconds: u64) -> Result<()> {
    let length = Duration::from_secs(seconds);
    // Both mostly wait, so they can share the machine.
    let other = std::thread::spawn(move || council::disturbed(length));
    let calm = council::undisturbed(length);
    let disturbed = other.join().map_err(|_| anyhow!("the disturbed council panicked"))?;

    let (disturbed, calm) = (disturbed?, calm?);
    for (name, tally) in [("Disturbed", &disturbed), ("Undisturbed", &calm)] {
        let (took, kills, prompts) = (tally.took.as_secs(), tally.kills, tally.prompts);
        report.note(name, format!("{took} s, {kills} worker kills, {prompts} prompts"));
        report.at_least(&format!("{name}: finished with every seat"), f64::from(u8::from(tally.is_whole)), 1.0, "");
        report.at_most(&format!("{name}: prompts never received"), tally.missing as f64, 0.0, "");
        report.at_most(&format!("{name}: prompts received twice"), tally.repeated as f64, 0.0, "");
    }
    report.at_most("Undisturbed, against each stage's slowest member", calm.took.div_duration_f64(length), 1.1, "×");
    Ok(())
}
