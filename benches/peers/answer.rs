//! A command's output, reduced to what has to agree between tools.

use std::io::{self, BufReader, Read};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::Result;

/// The longest answer that is kept whole, so that a report can show it.
const SHORT: usize = 80;

/// Sums may differ by this share, since tools add in different orders.
const TOLERANCE: f64 = 1e-9;

/// How to read a command's standard output.
#[derive(Clone, Copy)]
pub enum Output {
    /// It answers nothing.
    Ignored,
    /// A query's items, one a line.
    Items,
    /// CSV, in which the header, quoting and line ends may vary.
    Table,
    Bytes,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer(pub Option<String>);

impl Answer {
    pub fn read(output: Output, from: impl Read) -> Result<Self> {
        let mut from = BufReader::with_capacity(1 << 16, from);
        let mut hash = Xxh3::new();
        Ok(Self(Some(match output {
            Output::Ignored => return Ok(io::copy(&mut from, &mut io::sink()).map(|_| Self(None))?),
            Output::Items => match io::read_to_string(from)?.trim_end() {
                text if text.len() <= SHORT => text.into(),
                text => format!("{} bytes, hash {:x}", text.len(), xxh3_64(text.as_bytes())),
            },
            Output::Table => {
                let (mut table, mut row) = (csv::Reader::from_reader(from), csv::ByteRecord::new());
                let mut rows = 0;
                while table.read_byte_record(&mut row)? {
                    row.iter().flat_map(|cell| [cell, b"\0"]).for_each(|bytes| hash.update(bytes));
                    rows += 1;
                }
                format!("{rows} rows, hash {:x}", hash.digest())
            }
            Output::Bytes => {
                format!("{} bytes, hash {:x}", io::copy(&mut from, &mut hash)?, hash.digest())
            }
        })))
    }

    /// Whether both are answers and they differ, other than in how a number is written.
    pub fn contradicts(&self, other: &Self) -> bool {
        let (Some(a), Some(b)) = (&self.0, &other.0) else { return false };
        let is_near = |(a, b): (f64, f64)| (a - b).abs() <= a.abs() * TOLERANCE;
        a != b && !a.parse().ok().zip(b.parse().ok()).is_some_and(is_near)
    }
}
