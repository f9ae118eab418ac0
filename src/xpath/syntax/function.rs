//! The functions that an expression may call.

use std::ops::RangeInclusive;

/// No upper bound on the number of arguments.
const MANY: usize = usize::MAX;

/// The dialects that have a function.
#[derive(PartialEq)]
enum Dialects {
    Both,
    DefaultOnly,
}

macro_rules! functions {
    ($($variant:ident $name:literal $arity:expr, $dialects:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Function {
            $($variant),*
        }

        impl Function {
            /// Each function with its name, in the order of the variants.
            pub(super) const NAMED: &[(Self, &str)] = &[$((Self::$variant, $name)),*];

            fn arity(self) -> RangeInclusive<usize> {
                match self {
                    $(Self::$variant => $arity),*
                }
            }

            /// Whether XPath 1.0 lacks the function.
            pub(super) fn is_extension(self) -> bool {
                [$(Dialects::$dialects),*][self as usize] == Dialects::DefaultOnly
            }
        }
    };
}

functions! {
    Last "last" 0..=0, Both;
    Position "position" 0..=0, Both;
    Count "count" 1..=1, Both;
    Id "id" 1..=1, Both;
    LocalName "local-name" 0..=1, Both;
    NamespaceUri "namespace-uri" 0..=1, Both;
    Name "name" 0..=1, Both;
    String "string" 0..=1, Both;
    Concat "concat" 2..=MANY, Both;
    StartsWith "starts-with" 2..=2, Both;
    Contains "contains" 2..=2, Both;
    SubstringBefore "substring-before" 2..=2, Both;
    SubstringAfter "substring-after" 2..=2, Both;
    Substring "substring" 2..=3, Both;
    StringLength "string-length" 0..=1, Both;
    NormalizeSpace "normalize-space" 0..=1, Both;
    Translate "translate" 3..=3, Both;
    Boolean "boolean" 1..=1, Both;
    Not "not" 1..=1, Both;
    True "true" 0..=0, Both;
    False "false" 0..=0, Both;
    Lang "lang" 1..=1, Both;
    Number "number" 0..=1, Both;
    Sum "sum" 1..=1, Both;
    Floor "floor" 1..=1, Both;
    Ceiling "ceiling" 1..=1, Both;
    Round "round" 1..=1, Both;
    Matches "matches" 2..=3, DefaultOnly;
    Replace "replace" 3..=4, DefaultOnly;
    Tokenize "tokenize" 1..=3, DefaultOnly;
    LowerCase "lower-case" 1..=1, DefaultOnly;
    UpperCase "upper-case" 1..=1, DefaultOnly;
    EndsWith "ends-with" 2..=2, DefaultOnly;
    StringJoin "string-join" 1..=2, DefaultOnly;
    DistinctValues "distinct-values" 1..=1, DefaultOnly;
    Exists "exists" 1..=1, DefaultOnly;
    Empty "empty" 1..=1, DefaultOnly;
    Min "min" 1..=1, DefaultOnly;
    Max "max" 1..=1, DefaultOnly;
    Avg "avg" 1..=1, DefaultOnly;
    Abs "abs" 1..=1, DefaultOnly;
    EncodeForUri "encode-for-uri" 1..=1, DefaultOnly;
    IriToUri "iri-to-uri" 1..=1, DefaultOnly;
    Current "current" 0..=0, DefaultOnly;
}

impl Function {
    pub(crate) fn name(self) -> &'static str {
        Self::NAMED[self as usize].1
    }

    /// Says what is wrong, if anything, with passing this many arguments.
    pub(super) fn check_arity(self, given: usize) -> Result<(), String> {
        if self.arity().contains(&given) {
            return Ok(());
        }
        let wanted = match self.arity().into_inner() {
            (0, 0) => "no arguments".into(),
            (0, 1) => "at most 1 argument".into(),
            (1, 1) => "1 argument".into(),
            (least, MANY) => format!("at least {least} arguments"),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        Err(format!("`{}()` takes {wanted}, not {given}", self.name()))
    }
}
