//! The mean ratios as a bar chart, on a logarithmic scale so that a win and a loss weigh the same.

use crate::report::ratio;
use crate::suite::{Comparison, Row};

const WIDTH: f64 = 760.0;
/// Where the bars' area begins and ends, leaving room for names and figures.
const LEFT: f64 = 310.0;
const RIGHT: f64 = WIDTH - 60.0;
const TOP: f64 = 64.0;
const LINE: f64 = 22.0;

const STYLE: &str = "text{font:13px sans-serif;fill:#24292f;dominant-baseline:middle}\
    .title{font-weight:600}.peer{text-anchor:end}.tick{text-anchor:middle;fill:#57606a}\
    .faster{fill:#2f6fb3}.slower{fill:#c8552d}line{stroke:#d8dee4}";

pub fn svg(rows: &[Row]) -> String {
    let groups: Vec<_> = Comparison::all(rows)
        .map(|comparison| {
            let peers = comparison.rivals.iter().filter(|rival| rival.is_peer());
            let bars = peers.filter_map(|&peer| Some((peer.name(), comparison.mean_ratio(peer)?)));
            (comparison.section.title(), bars.collect::<Vec<_>>())
        })
        .filter(|(_, bars)| !bars.is_empty())
        .collect();
    let decades = groups.iter().flat_map(|(_, bars)| bars).map(|(_, mean)| mean.log10());
    let least = decades.clone().fold(0.0, f64::min).floor();
    let most = decades.fold(1.0, f64::max).ceil();
    let x_of =
        |value: f64| (LEFT + (value.log10() - least) / (most - least) * (RIGHT - LEFT)).round();

    let mut marks = String::new();
    let mut y = TOP;
    for (title, bars) in &groups {
        marks += &text("title", 16.0, y, title);
        for &(peer, mean) in bars {
            let (from, to) = (x_of(mean.min(1.0)), x_of(mean.max(1.0)));
            let class = if mean < 1.0 { "slower" } else { "faster" };
            let (top, width) = (y - 8.0, to - from);
            marks += &text("peer", LEFT - 12.0, y, peer);
            marks += &format!(
                "<rect class='{class}' x='{from}' y='{top}' width='{width}' height='16'/>\n"
            );
            marks += &text("figure", to + 6.0, y, &ratio(mean));
            y += LINE;
        }
        y += LINE / 2.0;
    }
    let mut grid = String::new();
    for decade in least as i32..=most as i32 {
        let value = 10f64.powi(decade);
        let (x, top, bottom) = (x_of(value), TOP - LINE, y - LINE / 2.0);
        grid += &format!("<line x1='{x}' y1='{top}' x2='{x}' y2='{bottom}'/>\n");
        grid += &text("tick", x, y, &format!("{value}x"));
    }
    let heading = text("title", 16.0, 22.0, "How many times faster pdom is (geometric means)");
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' viewBox='0 0 {WIDTH} {}'>\n\
        <style>{STYLE}</style>\n<rect width='100%' height='100%' fill='#fff'/>\n\
        {heading}{grid}{marks}</svg>\n",
        y + LINE
    )
}

fn text(class: &str, x: f64, y: f64, content: &str) -> String {
    format!("<text class='{class}' x='{x}' y='{y}'>{content}</text>\n")
}
