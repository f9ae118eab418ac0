//! Attribute-heavy, like a map or a table's dump: mostly numbers, and no text nodes but indentation.

use std::io::{self, Write};

use super::source::{Source, code};
use super::{Questions, Shape};

pub const SHAPE: Shape =
    Shape { name: "attributes", root: "survey", namespace: None, record, questions };

const QUANTITIES: [&str; 6] = ["rain", "wind", "heat", "snow", "ozone", "noise"];

fn record(source: &mut Source, out: &mut dyn Write, number: u64) -> io::Result<()> {
    let [lat, lon] = [47.0, 9.0].map(|origin| origin + source.random.f64());
    write!(out, r#" <station id="{}" code="{}""#, id(number), code(number))?;
    write!(out, r#" lat="{lat:.7}" lon="{lon:.7}" visits="{}""#, 1 + source.skewed(40))?;
    write!(out, r#" checked="{}" keeper="{}""#, source.timestamp(), source.person())?;
    if source.chance(0.7) {
        return writeln!(out, "/>");
    }
    writeln!(out, ">")?;
    for _ in 0..=source.skewed(8) {
        let quantity = source.pick(&QUANTITIES);
        write!(out, r#"  <reading of="{quantity}" value="{}""#, source.skewed(500))?;
        if source.chance(0.2) {
            write!(out, r#" note="{}""#, source.phrase(8))?;
        }
        writeln!(out, "/>")?;
    }
    writeln!(out, " </station>")
}

/// Ascending, with gaps.
fn id(number: u64) -> u64 {
    100_000 + number * 7 + number % 5
}

fn questions(source: &Source, records: u64) -> Questions {
    let (late, word) = (records - records / 8, source.word(400));
    Questions {
        points: vec![
            format!("string(/survey/station[@id='{}']/@lat)", id(late)),
            format!("string(//station[@code='{}']/@id)", code(late)),
            format!("count(/survey/station[@id>={}][@id<{}])", id(late), id(late + 50)),
            format!("string(/survey/station[{late}]/@keeper)"),
        ],
        scans: vec![
            "count(/survey/station[reading[@of='snow'][@value>100]])".into(),
            "sum(/survey/station/@visits)".into(),
            "count(/survey/station[@lat<47.1 or @lon>9.9][not(reading)])".into(),
            "count(//station[starts-with(@checked,'2019-03')])".into(),
            format!("count(//reading[contains(@note,'{word}')]/..)"),
            "count(//reading[@value>400] | //station[@visits>35])".into(),
        ],
        records: "/survey/station".into(),
        fields: ["@id", "@lat", "@lon"].map(Into::into).into(),
    }
}
