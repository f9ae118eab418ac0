//! `pdom info`

use serde_json::{Value, json};

use crate::support::{Sandbox, finish};

const SHOP: &str = "<shop xmlns:p='urn:p'><name>Tea &amp;\n cake</name>\
    <item id='1'><p:price>2</p:price></item><item id='2' new='yes'/></shop>";

fn report(sandbox: &Sandbox, args: &[&str]) -> Value {
    serde_json::from_str(&sandbox.output(&[&["info", "--json"], args].concat())).unwrap()
}

#[test]
fn the_tree_has_counts_shares_and_samples() {
    let sandbox = Sandbox::with(&[("shop.xml", SHOP)]);
    let expected = "\
shop.xml  121 B of XML, 5 elements, 10 nodes

path           count      size  share             sample
shop               1     121 B   100% ██████████
├─ name            1      28 B    23% ██▍         Tea & cake
└─ item *          2      64 B    53% █████▎
   ├─ @id          2      14 B    12% █▏          1
   ├─ @new         1      10 B     8% ▉           yes
   └─ p:price      1      20 B    17% █▋          2
* repeats within its parent

Records     probably /shop/item: 2 elements of 32 B on average
Input       shop.xml: UTF-8, 121 B
Namespaces  xmlns:p=\"urn:p\"
Complete    yes
";
    assert_eq!(sandbox.output(&["info", "shop.xml"]), expected);
    assert!(sandbox.output(&["info", "shop.xml", "--depth", "2"]).contains("   └─ … 3 more\n"));
}

#[test]
fn json_describes_the_store() {
    let sandbox = Sandbox::with(&[("shop.xml", SHOP), ("cut.xml", "<r><a/><a")]);
    sandbox.output(&["import", "shop.xml"]);
    let info = report(&sandbox, &[]);
    assert_eq!([&info["elements"], &info["source_bytes"]], [5, SHOP.len()]);
    assert_eq!([&info["complete"], &info["paths_truncated"]], [true, false]);
    assert_eq!(info["store_bytes"], sandbox.path("shop.pdom").metadata().unwrap().len());
    assert_eq!(info["namespaces"], json!([{"prefix": "p", "uri": "urn:p"}]));
    assert_eq!(info["paths"], report(&sandbox, &["shop.xml"])["paths"]);
    let id =
        json!({"path": "/shop/item/@id", "count": 2, "repeats": false, "bytes": 14, "sample": "1"});
    assert_eq!(info["paths"][3], id);
    assert!(info["index_bytes"].is_u64());
    sandbox.output(&["import", "shop.xml", "--force", "--no-index"]);
    assert!(report(&sandbox, &[])["index_bytes"].is_null());
    assert_eq!(report(&sandbox, &["cut.xml", "--recover"])["complete"], false);
}

#[test]
fn wide_and_deep_documents_stay_readable() {
    let names: String = (0..20_000).map(|n| format!("<n{n}/>")).collect();
    let wide = format!("<r><large>{}</large>{names}</r>", "x".repeat(100));
    let deep = "<a>".repeat(10_000) + &"</a>".repeat(10_000);
    let sandbox = Sandbox::with(&[("wide.xml", &wide), ("deep.xml", &deep)]);
    for (name, expected) in [("wide.xml", "├─ large"), ("deep.xml", "… 9,988 more")] {
        let drawing = sandbox.output(&["info", name]);
        assert!(drawing.lines().count() < 200 && drawing.contains(expected), "{drawing}");
        let all = sandbox.output(&["info", name, "--all"]);
        assert!(all.lines().count() > 10_000);
        assert!(all.lines().all(|line| line.chars().count() <= 120));
        assert_eq!(report(&sandbox, &[name])["paths_truncated"], true);
    }
}

#[test]
fn only_its_own_colours_reach_the_terminal() {
    let sandbox = Sandbox::with(&[("a.xml", "<a xmlns='u\u{9b}'>&#27;[2J&#7;</a>")]);
    let info = |variable| {
        let mut command = sandbox.command(&["info", "a.xml"]);
        finish(command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").env(variable, "1")).stdout
    };
    let coloured = info("CLICOLOR");
    assert!(coloured.contains("\u{1b}[1m") && coloured.contains("\\u001b[2J\\u0007"));
    assert!(!coloured.contains("\u{1b}[2J") && !coloured.contains('\u{9b}'));
    assert!(!info("NO_COLOR").contains('\u{1b}'));
}
