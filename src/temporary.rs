//! Documents read straight from XML, through a store that leaves nothing behind.

use std::io::Cursor;

use crate::dom::Document;
use crate::dom::tree::Tree;
use crate::error::Result;
use crate::import::ImportOptions;
use crate::source::Input;

impl Document {
    /// Reads XML from a string.
    ///
    /// ```
    /// assert_eq!(pdom::Document::parse("<a>text</a>")?.root().text()?, "text");
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn parse(xml: &str) -> Result<Self> {
        // A string is UTF-8, whatever its declaration says.
        ImportOptions::new()
            .encoding("utf-8")
            .open([Input::reader("<string>", Cursor::new(xml.to_owned()))])
    }
}

impl ImportOptions {
    /// Reads the inputs into a temporary store, which is private and goes with the document.
    ///
    /// ```
    /// let xml = pdom::Input::reader("cut", "<a><b/><b".as_bytes());
    /// let doc = pdom::ImportOptions::new().recover(true).open([xml])?;
    /// assert_eq!(doc.root().children("b").count()?, 1);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn open(&self, inputs: impl IntoIterator<Item: Into<Input>>) -> Result<Document> {
        let engine = self.import_temporary(inputs.into_iter().map(Into::into).collect())?;
        Ok(Document::new(Tree::open(engine, self.budget()?, None)?))
    }
}
