//! HTML, read as a browser reads it and written again as XML.

mod tree;
mod write;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252, X_USER_DEFINED};
use html5ever::tokenizer::TokenizerOpts;
use html5ever::tree_builder::TreeBuilderOpts;
use html5ever::{ParseOpts, TokenizerResult};

use super::Bytes;
use super::relay::{Lookahead, PIECE_BYTES};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{DEPTH, EXPANSION_RATIO, HTML_BYTES};
use tree::{Builder, Tree};

/// Bytes parsed between checks of the limits.
const STEP_BYTES: usize = 1 << 10;

/// The page as UTF-8 XML. If reading it failed part of the way, so does reading that, at its end.
pub(super) fn to_xml(bytes: Bytes, encoding: Option<&'static Encoding>) -> Result<Bytes> {
    let (mut reader, mut page) = (Lookahead::new(bytes), Vec::new());
    while reader.take_into(&mut page, PIECE_BYTES) {
        if page.len() > HTML_BYTES {
            let message = format!("an HTML page may have at most {} MiB", HTML_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, message));
        }
    }
    match read(&page, encoding).and_then(|tree| write::xml(&tree)) {
        Ok(xml) => Ok(reader.resume(xml.into_bytes())),
        Err(error) => Err(reader.take_error().map_or(error, Error::from)),
    }
}

fn read(page: &[u8], named: Option<&'static Encoding>) -> Result<Tree> {
    let (known, page) = match Encoding::for_bom(page) {
        Some((marked, length)) => (Some(marked), &page[length..]),
        None => (named, page),
    };
    let encoding = known.unwrap_or(UTF_8);
    let (text, malformed) = encoding.decode_without_bom_handling(page);
    match parse(&text, known.is_none())? {
        Parsed::Declares(declared) => read(page, Some(declared)),
        Parsed::Whole(_) if malformed => {
            let message = format!("the page is not valid {}", encoding.name());
            Err(Error::new(ErrorKind::Xml, message)
                .with_remedy("name its encoding with --encoding, such as --encoding windows-1252"))
        }
        Parsed::Whole(tree) => Ok(tree),
    }
}

enum Parsed {
    Whole(Tree),
    /// The page has to be read again, in this encoding.
    Declares(&'static Encoding),
}

/// If `tentative`, the text was taken for UTF-8, and the page may still say otherwise.
fn parse(text: &str, mut tentative: bool) -> Result<Parsed> {
    let options = ParseOpts {
        tokenizer: TokenizerOpts { discard_bom: false, ..Default::default() },
        tree_builder: TreeBuilderOpts { scripting_enabled: false, ..Default::default() },
    };
    let parser = html5ever::parse_document(Builder::default(), options);
    let mut rest = text;
    while !rest.is_empty() {
        let (step, after) = rest.split_at(rest.floor_char_boundary(STEP_BYTES));
        rest = after;
        parser.input_buffer.push_back(step.into());
        loop {
            match parser.tokenizer.feed(&parser.input_buffer) {
                TokenizerResult::Done => break,
                TokenizerResult::EncodingIndicator(label) if tentative => match declared(&label) {
                    Some(encoding) if encoding != UTF_8 => return Ok(Parsed::Declares(encoding)),
                    encoding => tentative = encoding.is_none(),
                },
                _ => {}
            }
        }
        let builder = &parser.tokenizer.sink.sink;
        check_depth(builder.depth())?;
        // Unclosed formatting tags are copied into every later paragraph.
        if builder.weight() > EXPANSION_RATIO * text.len().max(PIECE_BYTES) {
            let message =
                format!("unclosed tags make the page over {EXPANSION_RATIO} times larger");
            return Err(Error::new(ErrorKind::Limit, message));
        }
    }
    Ok(Parsed::Whole(html5ever::tendril::TendrilSink::finish(parser)))
}

/// What a `meta` element's label means. One that could be read as ASCII cannot mean UTF-16.
fn declared(label: &str) -> Option<&'static Encoding> {
    let encoding = Encoding::for_label_no_replacement(label.as_bytes())?;
    Some(if encoding == X_USER_DEFINED { WINDOWS_1252 } else { encoding.output_encoding() })
}

fn check_depth(depth: usize) -> Result<()> {
    if depth > DEPTH {
        return Err(Error::new(ErrorKind::Limit, format!("elements nest more than {DEPTH} deep")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::{self, Cursor};

    use super::*;

    fn converted(page: &[u8], encoding: Option<&'static Encoding>) -> Result<String> {
        let xml = io::read_to_string(to_xml(Box::new(Cursor::new(page.to_vec())), encoding)?)?;
        Ok(xml)
    }

    /// What the body holds, once another parser has accepted the whole.
    fn body(page: &str) -> String {
        let xml = converted(format!("<body>{page}").as_bytes(), None).unwrap();
        roxmltree::Document::parse(&xml).unwrap_or_else(|error| panic!("{error}: {xml}"));
        xml.replace("<html><head/><body>", "").replace("</body></html>", "")
    }

    #[test]
    fn the_tree_is_a_browsers() {
        for (page, xml) in [
            ("<P>&eacute; <A HREF=x>a</A><p>b<br>", r#"<p>é <a href="x">a</a></p><p>b<br/></p>"#),
            (
                "<table>a<tr><td>c</tr>b</table>",
                "ab<table><tbody><tr><td>c</td></tr></tbody></table>",
            ),
            ("<b>1<p>2</b>3", "<b>1</b><p><b>2</b>3</p>"),
            ("<noscript><p>a</noscript>", "<noscript><p>a</p></noscript>"),
            ("<template><td>a</template>", "<template><td>a</td></template>"),
            ("<script>a<b&&c]]></script>", "<script>a&lt;b&amp;&amp;c]]&gt;</script>"),
        ] {
            assert_eq!(body(page), xml);
        }
        let merged = converted(b"<!DOCTYPE html><html a=1><html a=2 b=3>", None).unwrap();
        assert_eq!(merged, r#"<html a="1" b="3"><head/><body/></html>"#);
    }

    #[test]
    fn what_xml_forbids_is_rewritten() {
        for (page, xml) in [
            ("<o:p @a=1 :a=2 3=4>", r#"<o_p _a="1" _a_2="2" _3="4"/>"#),
            ("<p :a=1 _a=2>", r#"<p _a_2="1" _a="2"/>"#),
            ("<p xmlns=u xmlns:o=v xml:lang=en>", r#"<p xml:lang="en"/>"#),
            ("<p a='\t\n&#13;\"'>&#13;", r#"<p a="&#9;&#10;&#13;&quot;">&#13;</p>"#),
            ("<!--a---b--->", "<!--a- - -b- -->"),
            ("a\x0cb\x01c\u{ffff}", "a b\u{2401}c\u{fffd}"),
            (
                "<svg xlink:href=a>",
                r#"<svg xlink:href="a" xmlns:xlink="http://www.w3.org/1999/xlink"/>"#,
            ),
        ] {
            assert_eq!(body(page), xml);
        }
    }

    #[test]
    fn any_soup_becomes_well_formed() {
        let parts: Vec<_> = "<a |<b>|</b>|</a>|<p |<table>|<td>|</table>|<svg |<math>|<template>|\
            <select>|<option>|<frameset>|<!--|-->|-|>|=|'|:|xml:|xmlns|xlink:href| |&|\0|\r|é|<?|<html |×"
            .split('|')
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let page: String = (0..30).map(|_| parts[random.usize(..parts.len())]).collect();
            let xml = converted(page.as_bytes(), None).unwrap();
            assert!(roxmltree::Document::parse(&xml).is_ok(), "{page:?} gave {xml:?}");
        }
    }

    #[test]
    fn the_encoding_is_the_marks_then_the_users_then_the_pages() {
        let koi8 = Some(encoding_rs::KOI8_R);
        for (page, named, text) in [
            (&b"\xef\xbb\xbf<meta charset=latin1>\xc3\xa9"[..], koi8, ">é<"),
            (b"\xff\xfe\xe9\0", None, ">é<"),
            (b"<meta charset=latin1>\xe9", koi8, ">И<"),
            (b"<title>\xe9</title><meta charset=latin1>", None, ">é<"),
            (
                b"<meta http-equiv=Content-Type content='text/html; charset=koi8-r'>\xe9",
                None,
                ">И<",
            ),
            (b"<meta charset=utf-16><meta charset=latin1>\xc3\xa9", None, ">é<"),
        ] {
            assert!(converted(page, named).unwrap().contains(text), "{}", page.escape_ascii());
        }
        assert!(converted(b"<p>\xe9", None).unwrap_err().to_string().contains("--encoding"));
    }

    #[test]
    fn limits_are_kept() {
        let refusal =
            |page: String| converted(page.as_bytes(), None).err().map(|error| error.kind());
        assert_eq!(refusal("<span>".repeat(DEPTH - 2)), None);
        assert_eq!(refusal("<span>".repeat(DEPTH - 1)), Some(ErrorKind::Limit));
        let unclosed: String = (0..500).map(|id| format!("<b id={id}>")).collect();
        assert_eq!(
            refusal(format!("<p>{unclosed}{}", "<p>x".repeat(9999))),
            Some(ErrorKind::Limit)
        );
        let endless = to_xml(Box::new(io::repeat(b' ')), None);
        assert_eq!(endless.err().map(|error| error.kind()), Some(ErrorKind::Limit));
    }
}
