//! The progress line on a terminal.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use pdom::Progress;

/// A job that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);

const WITH_TOTAL: &str = "{msg} {wide_bar:.cyan/dim} {percent:>3}%  {bytes_per_sec}  {eta} left ";
const WITHOUT_TOTAL: &str = "{msg} {bytes}  {bytes_per_sec}  {elapsed} ";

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
        let new_bar = || {
            let template = if total.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL };
            let style = ProgressStyle::with_template(template).expect("the template is valid");
            let mut bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
            bar = bar.with_style(style.progress_chars("━╸─")).with_message(self.label);
            bar = bar.with_elapsed(elapsed).with_position(done);
            // What was done before the bar appeared is no part of its rate.
            bar.reset_eta();
            bar
        };
        line().get_or_insert_with(new_bar).set_position(done);
    }
}
