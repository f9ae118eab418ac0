//! The progress line on a terminal.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use pdom::Progress;

use crate::size;

/// A job that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);

const WITH_TOTAL: &str = "{prefix} {wide_bar:.cyan/dim} {percent:>3}%  {msg} ";
const WITHOUT_TOTAL: &str = "{prefix} {msg} ";

/// There is one line to draw on, and any message has to clear it first.
fn line() -> MutexGuard<'static, Option<ProgressBar>> {
    static LINE: Mutex<Option<ProgressBar>> = Mutex::new(None);
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes the progress line away.
pub fn clear() {
    if let Some(bar) = line().take() {
        bar.finish_and_clear();
    }
}

/// Shows how far one job has come.
#[derive(Clone, Copy)]
pub struct Meter {
    label: &'static str,
    /// `None` if it is not to be shown.
    start: Option<Instant>,
}

impl Meter {
    pub fn new(label: &'static str, is_wanted: bool) -> Self {
        Self { label, start: (is_wanted && io::stderr().is_terminal()).then(Instant::now) }
    }

    /// This meter as the library takes it.
    pub fn observer(self) -> impl Fn(Progress) + Send + Sync + 'static {
        move |progress| self.show(progress.done, progress.total)
    }

    pub fn show(self, done: u64, total: Option<u64>) {
        let elapsed = self.start.map(|start| start.elapsed());
        let Some(elapsed) = elapsed.filter(|&elapsed| elapsed >= PATIENCE) else { return };
        // The average since the start, which the bar's own estimate has not seen.
        let rate = done as f64 / elapsed.as_secs_f64();
        let seconds = total.map(|total| total.saturating_sub(done) as f64 / rate);
        let status = match seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
            Some(left) => format!("{:#} left", HumanDuration(left)),
            None => size::bytes(done),
        };
        let mut line = line();
        let bar = line.get_or_insert_with(|| self.new_bar(total).with_position(done));
        bar.set_message(format!("{:>8}/s  {status:>8}", size::bytes(rate as u64)));
        bar.set_position(done);
    }

    fn new_bar(self, total: Option<u64>) -> ProgressBar {
        let template = if total.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
        bar.with_style(style.progress_chars("━╸─")).with_prefix(self.label)
    }
}
