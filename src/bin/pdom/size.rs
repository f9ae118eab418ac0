//! Sizes and counts as people write them. `k`, `M`, `G` and `T` are powers of 1024.

use std::path::Path;

use crate::originals::files_at;

const UNITS: [&str; 5] = ["", "k", "M", "G", "T"];

/// Reads a size such as `500k`, `64M`, `64MiB` or `1.5GB`.
pub fn parse(text: &str) -> Result<u64, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_ascii_lowercase();
    let unit = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(&unit);
    let power = UNITS.iter().position(|known| known.eq_ignore_ascii_case(unit));
    let size = number.trim().parse::<f64>().ok().zip(power);
    let bytes = size.map(|(number, power)| (number * 1024f64.powi(power as i32)) as u64);
    bytes.filter(|&bytes| bytes > 0).ok_or("expected a size such as 500k, 64M or 1G")
}

/// The size of a store, which may be a folder.
pub fn on_disk(store: &Path) -> u64 {
    files_at(store).flat_map(|file| file.metadata()).map(|file| file.len()).sum()
}

/// A size to about three figures.
pub fn bytes(bytes: u64) -> String {
    let (mut size, mut power) = (bytes as f64, 0);
    while size >= 999.5 && power + 1 < UNITS.len() {
        (size, power) = (size / 1024.0, power + 1);
    }
    match UNITS[power].to_uppercase() {
        unit if unit.is_empty() => format!("{bytes} B"),
        unit => format!("{size:.*} {unit}iB", usize::from(size < 99.95)),
    }
}

/// A count with its thousands set off, and its noun.
pub fn count(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_in_their_usual_spellings() {
        let sizes = ["7", "7B", "500k", "64M", "64 MiB", "1.5gb"].map(parse);
        assert_eq!(sizes, [7, 7, 500 << 10, 64 << 20, 64 << 20, 3 << 29].map(Ok));
        for bad in ["", "M", "0", "-1k", "1x", "1e3", "inf", "1MM"] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn sizes_are_short() {
        let sizes = [0, 999, 1000, 1536, 200 << 20].map(bytes);
        assert_eq!(sizes, ["0 B", "999 B", "1.0 KiB", "1.5 KiB", "200 MiB"]);
    }
}
