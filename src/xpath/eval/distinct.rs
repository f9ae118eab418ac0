//! `distinct-values`, in order of first appearance and in bounded memory.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, Write};

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::Evaluator;
use super::item::{Focus, ItemRef};
use super::sink::{Batch, Fold, Sink};
use crate::error::{Error, ErrorKind, Flow, Result};
use crate::format::codec;
use crate::spill;
use crate::xpath::plan::term::Term;
use crate::xpath::plan::value::Owned;

/// One pass: it gives each new value until its table is full, and leaves later ones for the next.
struct Pass {
    seen: HashSet<u128>,
    capacity: usize,
    deferred: Option<BufWriter<File>>,
}

fn identity(value: &Owned) -> u128 {
    match value {
        Owned::String(text) => xxh3_128_with_seed(text.as_bytes(), 0),
        // All NaNs are one value here, and so are the two zeros.
        Owned::Number(number) => {
            u128::from(if number.is_nan() { f64::NAN } else { number + 0.0 }.to_bits())
        }
        Owned::Boolean(boolean) => u128::MAX - u128::from(*boolean),
        Owned::Node(id) => u128::from(u64::from(*id)) << 64,
    }
}

impl Pass {
    fn offer(&mut self, value: Owned, evaluator: &Evaluator<'_>, sink: &mut dyn Sink) -> Flow {
        let identity = identity(&value);
        if self.seen.contains(&identity) {
            return Ok(());
        } else if self.seen.len() < self.capacity {
            self.seen.insert(identity);
            return value.lend(evaluator.tree, |item| sink.item(item));
        }
        let file = self.deferred.take().map_or_else(|| spill::file().map(BufWriter::new), Ok)?;
        let (file, mut record) = (self.deferred.insert(file), Vec::new());
        codec::encode(&value, &mut record)?;
        file.write_all(&record.len().to_le_bytes())?;
        Ok(file.write_all(&record)?)
    }
}

fn read_value(reader: &mut impl Read) -> Result<Owned> {
    let mut len = [0; size_of::<usize>()];
    reader.read_exact(&mut len)?;
    let mut record = vec![0; usize::from_le_bytes(len)];
    reader.read_exact(&mut record)?;
    let value = codec::decode(&record)
        .map_err(|_| Error::new(ErrorKind::Limit, "a value is too long for `distinct-values`"));
    Ok(value?.0)
}

impl Evaluator<'_> {
    pub(super) fn distinct_values(
        &self,
        term: &Term,
        focus: Focus<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        // A hash table is a power of two in size and grows when it is seven eighths full.
        let capacity = (1 << (self.tree.budget.value() / size_of::<u128>()).ilog2()) / 8 * 7;
        let mut pass = Pass { seen: HashSet::default(), capacity, deferred: None };
        let add = |evaluator: &Evaluator<'_>, item: ItemRef<'_>, batch: &mut Batch| match item {
            ItemRef::Node(_) => {
                Batch::add(evaluator, ItemRef::String(&evaluator.string_of(item)?), batch)
            }
            _ => Batch::add(evaluator, item, batch),
        };
        let mut take =
            |batch: &mut Batch| batch.drain().try_for_each(|value| pass.offer(value, self, sink));
        let mut fold = Fold::new(self, &add, &mut take);
        fold.pages_per_task = 4;
        self.each(term, focus, &mut fold)?;
        while let Some(deferred) = pass.deferred.take() {
            let mut file = deferred.into_inner().map_err(|error| error.into_error())?;
            file.rewind()?;
            pass.seen.clear();
            let mut reader = BufReader::new(file);
            while !reader.fill_buf()?.is_empty() {
                pass.offer(read_value(&mut reader)?, self, sink)?;
            }
        }
        Ok(())
    }
}
