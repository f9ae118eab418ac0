//! Runs a command and measures it.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::answer::{Answer, Output};

/// A peer that takes longer than this is run only once.
pub const SLOW_SECONDS: f64 = 5.0;

/// A command, to be run in a workload's folder.
pub struct Job {
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: Option<(&'static str, &'static str)>,
    pub output: Output,
    pub clock: Clock,
    /// The file or folder that it makes.
    pub store: Option<&'static str>,
}

/// How a job is timed.
#[derive(Clone, Copy)]
pub enum Clock {
    /// The whole process, several times.
    Repeated,
    /// The same, but once if it is slow.
    RepeatedIfQuick,
    /// By the program itself, which prints the seconds on standard error.
    Own,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Measurement {
    pub seconds: f64,
    pub peak_bytes: Option<u64>,
    pub store_bytes: Option<u64>,
    pub answer: Answer,
}

impl Job {
    /// A first run gives the answer and the memory, and warms the caches. The timed runs that
    /// follow have no wrapper around them and no reader to wait for.
    pub fn measure(&self, dir: &Path, runs: u16, gnu_time: Option<&str>) -> Result<Measurement> {
        let wrapper = gnu_time.map(|time| vec![time, "-f", "%M", "-o", "peak.txt"]);
        let (first, answer) = self.run(dir, &wrapper.unwrap_or_default(), Stdio::piped())?;
        let number_in = |file| -> Result<f64> { Ok(last_line(&dir.join(file))?.parse()?) };
        let peak_kibibytes = gnu_time.map(|_| number_in("peak.txt")).transpose()?;
        let seconds = match self.clock {
            Clock::Own => number_in("stderr.txt")?,
            Clock::RepeatedIfQuick if first > SLOW_SECONDS => first,
            _ => {
                let time = |_| Ok(self.run(dir, &[], Stdio::null())?.0);
                let mut times = (0..runs).map(time).collect::<Result<Vec<_>>>()?;
                times.sort_by(f64::total_cmp);
                times[times.len() / 2]
            }
        };
        Ok(Measurement {
            seconds,
            peak_bytes: peak_kibibytes.map(|peak| peak as u64 * 1024),
            store_bytes: self.store.map(|store| size_of(&dir.join(store))).transpose()?,
            answer,
        })
    }

    fn run(&self, dir: &Path, wrapper: &[&str], stdout: Stdio) -> Result<(f64, Answer)> {
        // Freeing the last run's store is no part of making this one.
        match self.store.map(|store| dir.join(store)) {
            Some(store) if store.is_dir() => fs::remove_dir_all(store)?,
            Some(store) if store.is_file() => fs::remove_file(store)?,
            _ => {}
        }
        let words = [wrapper, &[&self.program]].concat();
        let log = dir.join("stderr.txt");
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).args(&self.arguments).envs(self.environment).current_dir(dir);
        command.stdin(Stdio::null()).stdout(stdout).stderr(File::create(&log)?);
        let start = Instant::now();
        let mut child = command.spawn()?;
        let answer = child.stdout.take().map(|pipe| Answer::read(self.output, pipe));
        let status = child.wait()?;
        let seconds = start.elapsed().as_secs_f64();
        // pdom's status is 1 when a query selects nothing.
        let selects_nothing = matches!(self.clock, Clock::Repeated) && status.code() == Some(1);
        if !status.success() && !selects_nothing {
            return Err(format!("{status}: {}", last_line(&log)?).into());
        }
        Ok((seconds, answer.unwrap_or(Ok(Answer(None)))?))
    }
}

fn last_line(file: &Path) -> Result<String> {
    let bytes = fs::read(file)?;
    Ok(String::from_utf8_lossy(&bytes).trim().lines().last().unwrap_or_default().into())
}

fn size_of(path: &Path) -> Result<u64> {
    if path.is_dir() {
        return fs::read_dir(path)?.map(|entry| size_of(&entry?.path())).sum();
    }
    Ok(path.metadata()?.len())
}
