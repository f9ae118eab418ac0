//! `pdom verify`

use std::path::PathBuf;

use clap::{Args, ValueHint};
use pdom::Result;

use crate::options::General;
use crate::{Outcome, source};

const EXAMPLES: &str = "\
Examples:
  pdom verify dump.pdom && rm dump.xml";

/// Check every checksum, link, summary and index entry of a store
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Verify {
    /// The store to check [default: $PDOM_STORE, else the only *.pdom here]
    #[arg(value_hint = ValueHint::FilePath)]
    store: Option<PathBuf>,

    #[command(flatten)]
    general: General,
}

impl Verify {
    pub fn run(self) -> Result<Outcome> {
        let store = self.store.map_or_else(source::default_store, Ok)?;
        let document = source::open_store(&store, &self.general)?;
        document.verify(self.general.meter("verifying").observer())?;
        self.general.conclude(format!("{} is sound", store.display()));
        Ok(Outcome::Done)
    }
}
