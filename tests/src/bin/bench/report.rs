//! Figures beside their targets.

use std::process::ExitCode;

#[derive(Default)]
pub struct Report {
    targets: usize,
    misses: Vec<String>,
}

impl Report {
    pub fn at_most(&mut self, name: &str, figure: f64, target: f64, unit: &str) {
        self.check(name, figure, unit, &format!("at most {}{unit}", rounded(target)), figure <= target);
    }

    pub fn at_least(&mut self, name: &str, figure: f64, target: f64, unit: &str) {
        self.check(name, figure, unit, &format!("at least {}{unit}", rounded(target)), figure >= target);
    }

    pub fn check(&mut self, name: &str, figure: f64, unit: &str, target: &str, is_met: bool) {
        self.targets += 1;
        self.misses.extend((!is_met).then(|| name.to_owned()));
        self.note(
            name,
            format!("{:<14} {target:<22} {}", rounded(figure) + unit, if is_met { "ok" } else { "MISSED" }),
        );
    }

    pub fn note(&self, name: &str, text: String) {
        println!("{name:<58} {text}");
    }

    pub fn finish(self) -> ExitCode {
        let missed =
            if self.misses.is_empty() { String::new() } else { format!("; missed: {}", self.misses.join("; ")) };
        println!("{} of {} targets met{missed}", self.targets - self.misses.len(), self.targets);
        if self.misses.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

fn rounded(figure: f64) -> String {
    let scale = if figure < 10.0 { 100.0 } else { 10.0 };
    ((figure * scale).round() / scale).to_string()
}

pub fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    let mut figures: Vec<_> = figures.into_iter().collect();
    figures.sort_by(f64::total_cmp);
    (figures[(figures.len() - 1) / 2] + figures[figures.len() / 2]) / 2.0
}

pub fn largest(figures: impl IntoIterator<Item = f64>) -> f64 {
    figures.into_iter().fold(0.0, f64::max)
}
